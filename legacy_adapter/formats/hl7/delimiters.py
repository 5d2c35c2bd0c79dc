"""HL7's delimiters, and the escapes that stand for them."""

import re
from functools import lru_cache
from string import punctuation
from typing import NamedTuple

from inbox.text import charsets

NULL = '""'
CONTROLS = [*range(0x20), 0x7F]
LETTERS = "FSRETP"  # of each delimiter's escape
FORMATTING = {".br": "\n", ".sp": "\n", ".ce": "\n", ".sk": " "}  # any other leaves nothing


class Delimiters(NamedTuple):
    """The fields are in the order in which MSH-1 and MSH-2 declare them."""

    field: str = "|"
    component: str = "^"
    repeat: str = "~"
    escape: str = "\\"
    subcomponent: str = "&"
    truncation: str = ""  # since version 2.7

    def escaped(self, text: str) -> str:
        if text == NULL:
            return f"{self.escape}X2222{self.escape}"
        return text.translate(_escapes(self))

    def unescaped(self, text: str, charset: str) -> str:
        """An unknown escape stays as it is written. Raises UnicodeDecodeError."""
        if self.escape not in text:
            return "" if text == NULL else text

        def meaning(found: re.Match[str]) -> str:
            if found["letter"]:
                return self[LETTERS.index(found["letter"])] or found[0]
            if found["bytes"]:
                digits = found["bytes"].replace(f"{self.escape * 2}X", "")
                return charsets.decode(bytes.fromhex(digits), charset)
            return found[0] if found["local"] else FORMATTING.get(found["command"], "")

        return _sequences(self.escape).sub(meaning, text)


USUAL = Delimiters()


def declared_by(header: str) -> Delimiters | None:
    """Read MSH-1 and MSH-2. Gives None if they are no set of delimiters."""
    field = header[3:4]
    given = field + header[4:10].partition(field or "|")[0]
    if len(given) < 2 or not set(given) <= set(punctuation):
        return None
    if len(given) in (5, 6) and len(set(given)) == len(given):
        return Delimiters(*given)
    # Some senders leave out the last ones, and some lose or double the backslash.
    return USUAL if given.startswith("|^") and set(given) <= set(USUAL) else None


@lru_cache(maxsize=16)
def _escapes(delimiters: Delimiters) -> dict[int, str]:
    names = {code: f"X{code:02X}" for code in CONTROLS}
    names |= {ord(each): letter for each, letter in zip(delimiters, LETTERS, strict=True) if each}
    return {code: delimiters.escape + name + delimiters.escape for code, name in names.items()}


@lru_cache(maxsize=16)
def _sequences(escape: str) -> re.Pattern[str]:
    mark, digits = re.escape(escape), "(?:[0-9A-Fa-f]{2})++"
    kinds = [
        f"(?P<letter>[{LETTERS}])",
        f"X(?P<bytes>{digits}(?:{mark}{mark}X{digits})*)",  # one character may take several
        r"(?P<command>\.(?:br|sp|ce|sk|fi|nf|in|ti)) ?[-+]?\d*",
        "[HN]",
        "(?P<local>[CMZ][0-9A-Za-z]+)",
    ]
    return re.compile(f"{mark}(?:{'|'.join(kinds)}){mark}")
