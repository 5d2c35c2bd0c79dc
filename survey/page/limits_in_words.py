"""What a question takes, said beforehand; and what is wrong with an answer."""

from survey.questions import typed
from survey.questions.answers import plain_number
from survey.questions.items import Item


def notes(item: Item, texts: dict[str, str], has_buttons: bool) -> list[str]:
    """`has_buttons` is for a scale, whose buttons show its range."""
    values = _values(item)
    keys = [
        "" if has_buttons else _range(item),
        "off_step" if item.step and not has_buttons else "",
        "too_precise" if item.decimal_places is not None and item.kind != "integer" else "",
        "too_short" if item.min_length else "",
        "at_most_characters" if item.max_length else "",
        "too_few" if item.fewest else "",
        _several(item),
    ]
    return [texts[key].format(**values) for key in keys if key]


def fault(item: Item, key: str, texts: dict[str, str]) -> str:
    words = texts[key].format(**_values(item))
    return (
        f"{words} {texts[_range(item)].format(**_values(item))}" if key == "out_of_range" else words
    )


def _several(item: Item) -> str:
    if not item.repeats or len(item.options) < 2:
        return ""
    return "too_many" if typed.most_answers(item) < len(item.options) else "choose_several"


def _range(item: Item) -> str:
    values = _values(item)
    kind = "moments" if item.earliest or item.latest else "numbers"
    ends = "".join(f"_{end}" for end in ("lowest", "highest") if values[end] != "")
    return ends and kind + ends


def _values(item: Item) -> dict[str, object]:
    return {
        "lowest": item.earliest if item.minimum is None else plain_number(item.minimum),
        "highest": item.latest if item.maximum is None else plain_number(item.maximum),
        "step": plain_number(item.step or 1),
        "places": item.decimal_places,
        "shortest": item.min_length,
        "longest": typed.longest(item),
        "fewest": item.fewest,
        "most": typed.most_answers(item),
    }
