"""The limits on a question's answers. One that does not fit its type is left for a remark."""

import math
from contextlib import suppress

from django.utils.dateparse import parse_date, parse_datetime, parse_time

from inbox.phrases import phrase
from survey.questions import patterns, typed
from survey.questions.answers import LARGEST_NUMBER, Json, plain_number
from survey.questions.importing.context import Reading
from survey.questions.importing.extensions import value_of
from survey.questions.importing.faults import CannotHonour
from survey.questions.items import MOMENTS, NUMERIC, TEXTUAL, Item

PARSERS = {"date": parse_date, "dateTime": parse_datetime, "time": parse_time}


def limit(item: Item, source: Json, reading: Reading) -> None:
    _count(item, source, reading)
    if item.kind in NUMERIC and len(item.units) < 2:
        _bound_number(item, source, reading)
    elif item.kind in MOMENTS:
        item.earliest = _moment(item, source, "minValue", reading)
        item.latest = _moment(item, source, "maxValue", reading)
    if item.kind in TEXTUAL or item.takes_other:
        _bound_text(item, source, reading)
    elif source.get("maxLength") and not item.options:
        reading.remarks.add(item.link_id, phrase("maxLength is enforced only on text"))
    Item.model_validate(item.model_dump(exclude={"items"}, warnings=False))  # to name the item


def _count(item: Item, source: Json, reading: Reading) -> None:
    fewest = reading.extensions.take(source, "minOccurs") or 0
    most = reading.extensions.take(source, "maxOccurs")
    item.required = item.required or fewest > 0
    if item.repeats:
        item.fewest, item.most = fewest if fewest > 1 else 0, most
    elif max(fewest, most or 0) > 1:
        raise CannotHonour(phrase("its minOccurs or maxOccurs is above 1, but it does not repeat"))
    if item.kind != "group" and item.fewest > typed.most_answers(item):
        raise CannotHonour(phrase("its minOccurs asks for more answers than can be given"))
    is_typed = item.repeats and item.kind != "group" and not item.options
    if is_typed and (most or typed.MOST_TYPED_ANSWERS + 1) > typed.MOST_TYPED_ANSWERS:
        reading.remarks.add(
            item.link_id, phrase("at most {most} answers are taken", most=typed.MOST_TYPED_ANSWERS)
        )


def _bound_number(item: Item, source: Json, reading: Reading) -> None:
    take = reading.extensions.take
    item.minimum = _number(item, take(source, "minValue", "minQuantity"))
    item.maximum = _number(item, take(source, "maxValue", "maxQuantity"))
    item.decimal_places = take(source, "maxDecimalPlaces")
    step = _number(item, take(source, "sliderStepValue"))
    item.step = (
        step if step and plain_number(step) > 0 and (step != 1 or item.kind != "integer") else None
    )
    if item.minimum is not None and item.maximum is not None and item.minimum > item.maximum:
        raise CannotHonour(phrase("its minValue is above its maxValue"))


def _number(item: Item, limit: Json | float | None) -> float | None:
    if limit is None:
        return None
    if isinstance(limit, dict):
        if [limit.get("code")] != item.unit_codes:
            raise CannotHonour(phrase("a limit is in another unit than its answer"))
        return _number(item, limit["value"])
    if math.isnan(float(limit)):
        raise CannotHonour(phrase("a limit is not a number"))
    return float(limit) if abs(float(limit)) < LARGEST_NUMBER else None  # that limit always holds


def _moment(item: Item, source: Json, name: str, reading: Reading) -> str:
    """Only a whole value of the item's own type: "2020" could mean its first day or its last."""
    for extension in reading.extensions.look(source, name):
        text = value_of(extension)
        is_whole = isinstance(text, str) and (":" in text) == (item.kind != "date")
        with suppress(ValueError):
            if is_whole and (moment := PARSERS[item.kind](text)):
                reading.extensions.take(source, name)
                return moment.isoformat()
    return ""


def _bound_text(item: Item, source: Json, reading: Reading) -> None:
    item.max_length = source.get("maxLength")
    item.min_length = reading.extensions.take(source, "minLength")
    if pattern := reading.extensions.take(source, "regex"):
        whole = f"^(?:{pattern})$"
        try:
            patterns.is_found(whole, "")
        except ValueError:
            reading.remarks.add(
                item.link_id, phrase("the regex cannot be used, and is not enforced")
            )
        else:
            item.pattern = whole
