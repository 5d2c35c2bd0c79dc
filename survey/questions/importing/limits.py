"""The limits on a question's answers. A limit that does not fit the type draws a remark."""

import math
from contextlib import suppress

from django.utils.dateparse import parse_date, parse_datetime, parse_time

from inbox.phrases import phrase
from survey.questions import patterns, typed
from survey.questions.answers import LARGEST_NUMBER, Json, plain_number
from survey.questions.importing.context import Context
from survey.questions.importing.extensions import value_of
from survey.questions.importing.faults import CannotHonour
from survey.questions.items import MOMENTS, NUMERIC, TEXTUAL, Item

PARSERS = {"date": parse_date, "dateTime": parse_datetime, "time": parse_time}


def apply(item: Item, source: Json, context: Context) -> None:
    _bound_count(item, source, context)
    if item.kind in NUMERIC and len(item.units) < 2:
        _bound_number(item, source, context)
    elif item.kind in MOMENTS:
        item.earliest = _take_moment(item, source, "minValue", context)
        item.latest = _take_moment(item, source, "maxValue", context)
    if item.kind in TEXTUAL or item.takes_other:
        _bound_text(item, source, context)
    elif source.get("maxLength") and not item.options:
        context.remark(item.link_id, phrase("maxLength is enforced only on text"))
    # Checked here, so that the refusal of a limit of the wrong type names the item.
    Item.model_validate(item.model_dump(exclude={"items"}, warnings=False))


def _bound_count(item: Item, source: Json, context: Context) -> None:
    fewest = context.extensions.take(source, "minOccurs") or 0
    most = context.extensions.take(source, "maxOccurs")
    item.required = item.required or fewest > 0
    if item.repeats:
        item.fewest = fewest if fewest > 1 else 0
        item.most = most
    elif max(fewest, most or 0) > 1:
        raise CannotHonour(phrase("its minOccurs or maxOccurs is above 1, but it does not repeat"))
    if item.kind != "group" and item.fewest > typed.most_answers(item):
        raise CannotHonour(phrase("its minOccurs asks for more answers than can be given"))
    is_typed = item.repeats and item.kind != "group" and not item.options
    if is_typed and (not most or most > typed.MOST_TYPED_ANSWERS):
        context.remark(
            item.link_id, phrase("at most {most} answers are taken", most=typed.MOST_TYPED_ANSWERS)
        )


def _bound_number(item: Item, source: Json, context: Context) -> None:
    take = context.extensions.take
    item.minimum = _number(item, take(source, "minValue", "minQuantity"))
    item.maximum = _number(item, take(source, "maxValue", "maxQuantity"))
    item.decimal_places = take(source, "maxDecimalPlaces")
    step = _number(item, take(source, "sliderStepValue"))
    is_implied = step == 1 and item.kind == "integer"
    if step and plain_number(step) > 0 and not is_implied:
        item.step = step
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
    return float(limit) if abs(float(limit)) < LARGEST_NUMBER else None  # no answer is beyond it


def _take_moment(item: Item, source: Json, name: str, context: Context) -> str:
    """Take only a complete date or time: "2020" could mean the year's first day or its last."""
    for extension in context.extensions.find(source, name):
        text = value_of(extension)
        needs_a_time = item.kind != "date"
        is_complete = isinstance(text, str) and (":" in text) == needs_a_time
        with suppress(ValueError):
            if is_complete and (moment := PARSERS[item.kind](text)):
                context.extensions.take(source, name)
                return moment.isoformat()
    return ""


def _bound_text(item: Item, source: Json, context: Context) -> None:
    item.max_length = source.get("maxLength")
    item.min_length = context.extensions.take(source, "minLength")
    if pattern := context.extensions.take(source, "regex"):
        anchored = f"^(?:{pattern})$"
        try:
            patterns.is_found(anchored, "")
        except ValueError:
            context.remark(item.link_id, phrase("the regex cannot be used, and is not enforced"))
        else:
            item.pattern = anchored
