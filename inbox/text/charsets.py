import webencodings

# Java's and Windows' names for what browsers call EUC-KR.
ALIASES = dict.fromkeys(["ms949", "cp949", "x-windows-949", "euc_kr", "euckr"], "euc-kr")


def encoding(charset: str) -> webencodings.Encoding:
    """The encoding that a browser means by the label. Raises LookupError."""
    label = charset.strip().lower()
    if found := webencodings.lookup(ALIASES.get(label, label)):
        return found
    raise LookupError(f"unknown charset {charset!a}")


def decode(data: bytes, charset: str) -> str:
    """Decode as a browser does. Raises LookupError or UnicodeDecodeError."""
    text, _ = webencodings.decode(data, encoding(charset), errors="strict")
    return text


def encode(text: str, charset: str, errors: str = "strict") -> bytes:
    return webencodings.encode(text, encoding(charset), errors)
