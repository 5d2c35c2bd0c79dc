"""The MSH segment, which can be read even if the rest of its message cannot."""

import re
from typing import Self

from inbox.text import charsets
from legacy_adapter.formats.hl7 import delimiters

HEAD_BYTES = 8192  # within which the MSH segment is looked for
FIRST_MSH = re.compile(rb"(?:^\xef\xbb\xbf|^|[\r\n])[ \t]*(MSH[^\r\n\x0b\x1c]*)")
NUMBERS = re.compile(r"\d{1,4}")

# HL7's table 0211. Any other name is tried as a browser's label.
CHARSETS = {
    # Every charset that MLLP can carry holds ASCII, so the profile's own will do.
    **dict.fromkeys(["", "ASCII", "US-ASCII", "ISO IR6", delimiters.NULL], ""),
    **{f"8859/{part}": f"iso-8859-{part}" for part in (*range(1, 12), 13, 14, 15, 16)},
    **dict.fromkeys(["UNICODE", "UNICODE UTF-8", "ISO IR192"], "utf-8"),
    **dict.fromkeys(["KS X 1001", "ISO IR149"], "euc-kr"),
    **dict.fromkeys(["ISO IR87", "JIS X 0202", "JAS2020"], "iso-2022-jp"),
    "ISO IR14": "shift_jis",
    "ISO IR100": "iso-8859-1",
    "GB 18030-2000": "gb18030",
    "BIG-5": "big5",
}
# In these charsets a character may hold the byte of `|`, so MSH-18 seems to be a later field.
SHIFTING = ("iso-2022-jp", "shift_jis", "gb18030", "big5")


def nth_part(text: str, delimiter: str, number: int) -> str:
    """Parts count from 1, and a part past the end is blank."""
    parts = text.split(delimiter, number)
    return parts[number - 1] if number <= len(parts) else ""


class Header:
    """The fields are as they were written, with their escapes."""

    def __init__(self, line: str, read_as: str = "") -> None:
        self.read_as = read_as  # the charset; blank if each byte was taken for one character
        declared = delimiters.declared_by(line) if line.startswith("MSH") else None
        self.is_readable = declared is not None
        self.delimiters = declared or delimiters.USUAL
        self._fields = line.split(self.delimiters.field, 40) if declared else [""]
        self._fields[0] = self.delimiters.field

    @classmethod
    def read(cls, message: bytes, charset: str = "") -> Self:
        """With a charset, this raises as `charsets.decode` does."""
        found = FIRST_MSH.search(message[:HEAD_BYTES])
        line = found[1] if found else b""
        return cls(charsets.decode(line, charset) if charset else line.decode("latin-1"), charset)

    def field(self, number: int) -> str:
        return self._fields[number - 1] if number <= len(self._fields) else ""

    def code(self, number: int, component: int = 1) -> str:
        return nth_part(self.field(number), self.delimiters.component, component).strip().upper()

    @property
    def version(self) -> tuple[int, ...]:
        return tuple(map(int, NUMBERS.findall(self.code(12))))

    @property
    def charset(self) -> str:
        """The charset that MSH-18 names. Blank if it names none, or only ASCII."""
        for later_field in self._fields[18:]:
            if (charset := self._charset_in(later_field)) in SHIFTING:
                return charset
        return self._charset_in(self.field(18))

    @property
    def declares_ascii(self) -> bool:
        return bool(self.field(18).strip(' "')) and not self.charset

    def _charset_in(self, field: str) -> str:
        names = map(str.strip, field.split(self.delimiters.repeat))
        labels = [CHARSETS.get(name.upper(), name) for name in names]
        # Japanese senders name the charset that they start in, and then those that they switch to.
        return "iso-2022-jp" if "iso-2022-jp" in labels else next(filter(None, labels), "")
