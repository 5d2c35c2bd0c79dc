import webencodings

# Java's and Windows' names for what browsers call EUC-KR.
ALIASES = dict.fromkeys(["ms949", "cp949", "x-windows-949", "euc_kr", "euckr"], "euc-kr")


def decode(data: bytes, charset: str) -> str:
    """Decode as a browser does. Raises LookupError or UnicodeDecodeError."""
    label = charset.strip().lower()
    text, _ = webencodings.decode(data, ALIASES.get(label, label), errors="strict")
    return str(text)
