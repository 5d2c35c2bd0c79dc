"""What a cell's style makes of its number: a date, digits with zeros in front, or a number."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property

from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format
from openpyxl.utils.datetime import from_excel

from inbox.phrases import phrase
from inbox.text.cells import Faulty, Moment, Number
from inbox.text.xlsx import limits
from inbox.text.xlsx.package import Attributes, Package, is_true

EXACT_DIGITS = 15  # a spreadsheet keeps no more of a number
LONGEST_CODE = 40  # of a number in its format. Each cell would hold its own copy of a longer text
FORMAT_PARTS = re.compile(r'(0)|"([^"]*)"|\\(.)|([- ()])|_.|(.)')
# A file gives only the id of these. They are dates and times in Korean, Chinese and Japanese.
EAST_ASIAN_DATES = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd")
HALF_A_SECOND = timedelta(milliseconds=500)

ROUNDED = Faulty.because(
    phrase("has lost its digits after the {place}th. Export it as text", place=EXACT_DIGITS)
)
NO_SUCH_DATE = Faulty.because(phrase("is a number in a date's format. Export it as text"))
LONG_FORMAT = Faulty.because(phrase("has a very long number format. Export it as text"))


@dataclass(frozen=True)
class Style:
    number_format: str = "General"
    is_struck: bool = False

    def text_of(self, number: float, epoch: datetime) -> str:
        if self._is_date:
            try:
                return moment_of(from_excel(number, epoch))
            except (OverflowError, ValueError):
                return NO_SUCH_DATE
        if abs(number) >= 10**EXACT_DIGITS:
            return ROUNDED
        if number < 0 or not number.is_integer():
            return Number(str(number).removesuffix(".0"))
        if not self._layout:
            return Number(int(number))
        width = self._layout.count("{}")
        digits = str(int(number)).zfill(width)
        first = len(digits) - width + 1  # the first place takes all that the others leave
        code = self._layout.format(digits[:first], *digits[first:]).strip()
        return code if len(code) <= LONGEST_CODE else LONG_FORMAT

    @cached_property
    def _is_date(self) -> bool:
        return is_date_format(self.number_format)

    @cached_property
    def _layout(self) -> str:
        """A format such as 000-0000-0000 with {} for each digit, or blank for any other format."""
        parts = FORMAT_PARTS.findall(self.number_format.partition(";")[0])
        if any(other for *_, other in parts) or re.search("[{}]", self.number_format):
            return ""
        layout = "".join("{}" if digit else "".join(text) for digit, *text, _ in parts)
        return layout if layout.count("{}") > 1 else ""


def moment_of(value: date | time | timedelta) -> Moment:
    if isinstance(value, datetime):
        value = (value + HALF_A_SECOND).replace(microsecond=0)  # a sum of days is rarely exact
        if value.time() == time():
            return Moment(value.date())
    return Moment(value)


def styles_in(package: Package, part: str) -> list[Style]:
    """The workbook's styles, in the order by which cells refer to them."""
    formats = BUILTIN_FORMATS | EAST_ASIAN_DATES
    struck: list[bool] = []  # for each font
    styles: list[Style] = []
    section = ""

    def add_format(attributes: Attributes) -> None:
        if section == "numFmts":
            limits.FORMAT_LENGTH.check(len(attributes["formatCode"]))
            formats[int(attributes["numFmtId"])] = attributes["formatCode"]

    def add_font(attributes: Attributes) -> None:
        if section == "fonts":
            struck.append(False)

    def strike_font(attributes: Attributes) -> None:
        if section == "fonts":
            struck[-1] = is_true(attributes.get("val", "1"))

    def add_style(attributes: Attributes) -> None:
        if section == "cellXfs":
            font = int(attributes.get("fontId", 0))
            number_format = formats.get(int(attributes.get("numFmtId", 0)), "General")
            styles.append(Style(number_format, font < len(struck) and struck[font]))

    def enter(name: str) -> None:
        nonlocal section
        section = name

    package.parse(
        part,
        {
            "numFmts": lambda _: enter("numFmts"),
            "fonts": lambda _: enter("fonts"),
            "cellXfs": lambda _: enter("cellXfs"),
            "numFmt": add_format,
            "font": add_font,
            "strike": strike_font,
            "xf": add_style,
        },
        dict.fromkeys(["numFmts", "fonts", "cellXfs"], lambda _: enter("")),
    )
    return styles
