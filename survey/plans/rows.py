"""Checking a plan's rows as they were typed, on the screen or in a spreadsheet."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from unicodedata import normalize

from inbox.phrases import phrase
from survey.catalogue.spelling import folded
from survey.models import Form, TimePoint
from survey.plans import spans
from survey.plans.calendar import REPEAT_SIGN
from survey.plans.spans import UnreadableSpan

COLUMNS = ("timepoint", "formCd", "after", "validDays", "every", "until")
LONGEST_NAME = 50
MOST_ROWS = 100
MOST_SURVEYS = 4000  # for one patient, with all repeats
LONGEST_WINDOW_DAYS = 3660
DAYS = re.compile(r"\d{1,5}(\.\d+|,\d{1,2})?")
EMPTY = phrase("is empty")

Cells = Mapping[str, str]  # by the names in COLUMNS


class BadRow(Exception):
    def __init__(self, column: str, fault: str, place: int = 0) -> None:
        self.column = column
        self.fault = fault  # a phrase that follows the column's name
        self.place = place  # among the plan's rows


def read_all(rows: Sequence[Cells]) -> list[TimePoint]:
    """Turn one plan's rows into unsaved time points. Raises BadRow for the first fault."""
    forms = {form.code: form for form in Form.objects.all()}
    points: list[TimePoint] = []
    for place, cells in enumerate(rows):
        try:
            point = _read(cells, forms)
            _check_beside(point, points)
        except BadRow as bad:
            raise BadRow(bad.column, bad.fault, place) from None
        points.append(point)
    return points


def cells_of(point: TimePoint) -> dict[str, str]:
    days = "" if point.valid_days is None else f"{point.valid_days:.10f}".rstrip("0").rstrip(".")
    values = (point.name, point.form.code, point.after, days, point.every, point.until)
    return dict(zip(COLUMNS, values, strict=True))


def _read(cells: Cells, forms: dict[str, Form]) -> TimePoint:
    point = TimePoint(
        name=_read_name(cells["timepoint"]),
        form=_find_form(cells["formCd"], forms),
        after=_read_span(cells, "after"),
        valid_days=_read_days(cells["validDays"]),
        every=_read_span(cells, "every"),
        until=_read_span(cells, "until"),
    )
    if not point.after:
        raise BadRow("after", EMPTY)
    if point.every and not point.until:
        raise BadRow("until", phrase("is empty, but a repeat needs an end, as in 6m"))
    if point.until and not point.every:
        raise BadRow("every", phrase("is empty, though the row has an end for its repeats"))
    if point.every and _days_in(point.every) <= 0:
        raise BadRow("every", phrase("must be at least a day"))
    if point.until and _days_in(point.until) < _days_in(point.after):
        raise BadRow("until", phrase("is before the first time. Count it from the event"))
    return point


def _check_beside(point: TimePoint, earlier: list[TimePoint]) -> None:
    if any(folded(each.name) == folded(point.name) for each in earlier):
        fault = phrase("stands twice. Two forms at one time need two names, as in 6w-pain")
        raise BadRow("timepoint", fault)
    if len(earlier) >= MOST_ROWS:
        raise BadRow("timepoint", phrase("is one more than the {most} allowed", most=MOST_ROWS))
    if sum(map(_count_of, [*earlier, point])) > MOST_SURVEYS:
        raise BadRow("until", phrase("makes over {most:,} surveys a patient", most=MOST_SURVEYS))


def _count_of(point: TimePoint) -> float:
    if not point.every:
        return 1
    return 1 + (_days_in(point.until) - _days_in(point.after)) // _days_in(point.every)


def _days_in(span: str) -> float:
    return spans.read(span).rough_days


def _read_name(text: str) -> str:
    name = " ".join(normalize("NFC", text).split())
    if not name:
        raise BadRow("timepoint", EMPTY)
    if len(name) > LONGEST_NAME or not name.isprintable() or REPEAT_SIGN in name:
        fault = phrase(
            "must be plain text of at most {most} characters, without {sign}",
            most=LONGEST_NAME,
            sign=REPEAT_SIGN,
        )
        raise BadRow("timepoint", fault)
    return name


def _find_form(code: str, forms: dict[str, Form]) -> Form:
    if code in forms:
        return forms[code]
    if not code:
        raise BadRow("formCd", EMPTY)
    for known in forms:
        if folded(known) == folded(code):
            raise BadRow("formCd", phrase("{code} is registered as {twin}", code=code, twin=known))
    raise BadRow("formCd", phrase("{code} is not registered. Add the form first", code=code[:200]))


def _read_span(cells: Cells, column: str) -> str:
    try:
        return spans.tidy(cells[column]) if cells[column].strip() else ""
    except UnreadableSpan as error:
        raise BadRow(column, error.args[0]) from None


def _read_days(text: str) -> float | None:
    """Take a number of days, or a span in days or weeks."""
    text, days = normalize("NFKC", text).strip(), 0.0
    if not text:
        return None
    if DAYS.fullmatch(text):
        days = float(text.replace(",", "."))
    else:
        with suppress(UnreadableSpan):
            span = spans.read(spans.tidy(text))
            days = 0 if span.months else span.days
    if not 0 < days <= LONGEST_WINDOW_DAYS:
        fault = phrase(
            "must be a number of days, above 0 and up to {most}", most=LONGEST_WINDOW_DAYS
        )
        raise BadRow("validDays", fault)
    return float(days)
