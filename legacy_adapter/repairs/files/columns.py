"""Which columns give which field, under our names or the hospital's, and how a cell is read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from unicodedata import normalize

from inbox.phrases import phrase
from inbox.text.cells import Faulty, Moment, unguarded
from inbox.text.tables import DELIMITERS, column_name
from legacy_adapter import profile
from legacy_adapter.intake.message import as_choice
from legacy_adapter.profile.fields import MISSING, Field, UnusableValue
from legacy_adapter.profile.routes import Route
from legacy_adapter.vocabulary import CHOICES, TIMES
from survey.lifecycle import send_time

NUMBERS = ("srvyDrawupNo", "patno", "priorPatno", "mblNo")
SHORTENED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
AS_AN_AMOUNT = re.compile(r"\d+[.,]0{1,2}|[1-9]\d{0,2}(,\d{3})+([.,]0+)?")

# The console's own words come first. They are written as `column_name` gives them.
KOREAN_HEADINGS = {
    "srvyDrawupNo": ("작성번호", "설문작성번호"),
    "patno": ("등록번호", "환자번호", "환자등록번호"),
    "formCd": ("서식코드", "서식"),
    "patNm": ("환자명", "이름", "성명"),
    "mblNo": ("휴대전화", "휴대전화번호", "휴대폰", "휴대폰번호"),
    "birthDt": ("생년월일",),
    "priorPatno": ("이전등록번호", "이전환자번호"),
    "srvyNo": ("설문코드",),
    "msgId": ("전문id",),
    "msgType": ("전문종류", "전문구분"),
    "sendYn": ("발송여부",),
    "sendDtm": ("발송일시", "발송예정일시"),
    "eventDtm": ("기준일시", "기준일"),
    "grpCd": ("대상그룹", "그룹코드"),
}


@dataclass(frozen=True)
class Spelling:
    """One way to head a field's column, or the several columns that the field is joined from."""

    field: str
    names: tuple[str, ...]
    rule: Field | None = None  # the profile's, if these are the hospital's names

    def read(self, cells: Sequence[str]) -> str:
        """Read the field from one cell for each of the names. Raises Unusable."""
        if self.field in TIMES and any(cells):
            return self._read_date(cells)
        texts = [self._read_cell(cell) for cell in cells]
        if self.field == "birthDt" and isinstance(cells[0], Moment):  # a date cell has no layout
            return texts[0]
        if self.rule is None or self._is_our_word(texts[0], self.rule):
            return profile.current().padded(self.field, texts[0])
        return _apply_rule(self.rule, texts)

    def _read_cell(self, cell: str) -> str:
        if isinstance(cell, Faulty):
            raise UnusableValue(cell.fault)
        if isinstance(cell, Moment) and self.field in (*NUMBERS, "formCd"):
            raise UnusableValue(phrase("has been turned into a date. Export the column as text"))
        if SHORTENED.fullmatch(cell):
            raise UnusableValue(
                phrase("has lost digits, as in 1.23E+11. Export the column as text")
            )
        if self.field in NUMBERS and AS_AN_AMOUNT.fullmatch(cell):
            raise UnusableValue(
                phrase("is written as an amount, as in 1,234.0. Export the column as text")
            )
        _require_one_line(cell)
        return normalize("NFKC", unguarded(cell)) if self.field in CHOICES else unguarded(cell)

    def _read_date(self, cells: Sequence[str]) -> str:
        """Return the text for the reader of dates. An unreadable date is a doubt, not an error."""
        for cell in cells:
            _require_one_line(cell)
        texts = [unguarded(cell) for cell in cells]
        # A date cell is in no layout of the hospital's.
        if self.rule and not any(isinstance(cell, Moment | Faulty) for cell in cells):
            with suppress(UnusableValue):
                by_rule = _apply_rule(self.rule, texts)
                if not send_time.read(by_rule).fault:
                    return by_rule
        return " ".join(filter(None, texts))

    def _is_our_word(self, text: str, rule: Field) -> bool:
        if self.field not in CHOICES:
            return False
        is_their_code = text.upper() in map(str.upper, rule.codes)
        return as_choice(text) in CHOICES[self.field] and not is_their_code


def _require_one_line(cell: str) -> None:
    if "\n" in cell and any(each in cell for each in DELIMITERS):
        raise UnusableValue(phrase("runs on into the next line. Look for a stray quote"))


def korean_synonyms(known: Sequence[Spelling]) -> dict[str, str]:
    """Map Korean headings to our names, except any heading that the profile gives a meaning."""
    taken = {name for each in known for name in each.names}
    return {
        heading: column_name(field)
        for field, headings in KOREAN_HEADINGS.items()
        for heading in headings
        if heading not in taken and column_name(field) in taken
    }


def list_spellings(fields: Sequence[str]) -> list[Spelling]:
    """A heading means what the first route that uses it says. Our own names come last."""
    by_route = [list(_spellings_of(route)) for route in profile.current().routes]
    ours = [Spelling(field, (column_name(field),)) for field in fields]
    found: list[Spelling] = []
    for candidates in (*by_route, ours):
        taken = {each.names for each in found}
        found += [each for each in candidates if each.names not in taken]
    return [each for each in found if each.field in fields]


def _spellings_of(route: Route) -> Iterator[Spelling]:
    for field, rule in route.fields.items():
        name = column_name(route.names[field])
        if rule.paths:
            yield Spelling(field, (name,), rule)
        parts = name.split("+")
        if len(parts) > 1 and len(parts) == len(rule.paths):
            yield Spelling(field, tuple(parts), rule)


def _apply_rule(rule: Field, texts: list[str]) -> str:
    """Read a field as the profile would, from one text for each path or from one for them all."""
    if len(texts) == len(rule.paths):
        cells, parts = iter(texts), []
        for part in rule.parts or rule.first_of:
            if isinstance(part, str):
                parts.append(next(cells))
            else:
                parts.append(_apply_rule(part, [next(cells) for _ in part.paths]))
        texts = parts
    filled = [each for each in texts if each]
    if text := rule.join.join(filled[:1] if rule.first_of else filled):
        return rule.refined(text)
    if rule.required:
        raise UnusableValue(MISSING)
    return rule.default
