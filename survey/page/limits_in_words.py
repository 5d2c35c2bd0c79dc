"""What a question takes, said beforehand; and what is wrong with an answer."""

from django.utils.translation import npgettext_lazy, pgettext, pgettext_lazy

from survey.questions import typed
from survey.questions.answers import plain_number
from survey.questions.items import Item

LONGEST = npgettext_lazy(
    "patient", "Up to {longest} character.", "Up to {longest} characters.", "longest"
)
BAD_TEXT = npgettext_lazy(
    "patient",
    "Please use plain text of at most {longest} character.",
    "Please use plain text of at most {longest} characters.",
    "longest",
)
# By the codes of `survey.questions`.
FAULTS = {
    "required": pgettext_lazy("patient", "Please answer this question."),
    "group_required": pgettext_lazy("patient", "Please answer at least one question in this part."),
    "out_of_range": pgettext_lazy("patient", "Please stay within the range."),
    "too_large": pgettext_lazy("patient", "This number is too large. Please check it."),
    "off_step": pgettext_lazy("patient", "Please answer in steps of {step}."),
    "too_precise": npgettext_lazy(
        "patient",
        "Please use at most {places} digit after the point.",
        "Please use at most {places} digits after the point.",
        "places",
    ),
    "too_short": npgettext_lazy(
        "patient",
        "Please write at least {shortest} character.",
        "Please write at least {shortest} characters.",
        "shortest",
    ),
    "too_few": npgettext_lazy(
        "patient",
        "Please give at least {fewest} answer.",
        "Please give at least {fewest} answers.",
        "fewest",
    ),
    "too_many": pgettext_lazy("patient", "Please choose no more than {most}."),
    "exclusive": pgettext_lazy("patient", "One of the answers you chose cannot go with any other."),
    "choice_or_other": pgettext_lazy(
        "patient", "Please choose an answer or write your own, but not both."
    ),
    "comma": pgettext_lazy(
        "patient",
        "We cannot tell what the comma means. Please leave it out, as in 1234, or write a point, "
        "as in 1.234.",
    ),
    "digits_alone": pgettext_lazy(
        "patient", "Please write one whole number with no point or comma, such as 8 or 8000."
    ),
    "other_unit": pgettext_lazy(
        "patient", "Please enter the number alone, in the unit that the question asks for."
    ),
    "unit_required": pgettext_lazy("patient", "Please choose a unit."),
    "bad_format": pgettext_lazy("patient", "This is not in the form that the question asks for."),
    "bad_year": pgettext_lazy(
        "patient", "Please check the year, and write it in full, such as 2027."
    ),
    "bad_choice": pgettext_lazy("patient", "Please choose from the answers shown."),
    "bad_boolean": pgettext_lazy("patient", "Please choose yes or no."),
    "bad_integer": pgettext_lazy("patient", "Please enter a whole number, such as 3."),
    "bad_decimal": pgettext_lazy("patient", "Please enter a number, such as 2.5."),
    "bad_quantity": pgettext_lazy("patient", "Please enter a number alone, such as 2.5."),
    "bad_date": pgettext_lazy("patient", "Please enter a date, year first, such as 2027-01-05."),
    "bad_dateTime": pgettext_lazy(
        "patient", "Please enter a date and a time, such as 2027-01-05 09:30."
    ),
    "bad_time": pgettext_lazy("patient", "Please enter a time, such as 09:30."),
    "bad_url": pgettext_lazy("patient", "Please enter a web address."),
    "bad_string": BAD_TEXT,
    "bad_text": BAD_TEXT,
}


def notes(item: Item, has_buttons: bool) -> list[str]:
    """The question's limits as sentences. A scale's buttons already show its range and step."""
    values = _values(item)
    has_places = item.decimal_places is not None and item.kind != "integer"
    sentences = [
        "" if has_buttons else _range(item),
        FAULTS["off_step"].format(**values) if item.step and not has_buttons else "",
        FAULTS["too_precise"].format(**values) if has_places else "",
        FAULTS["too_short"].format(**values) if item.min_length else "",
        LONGEST.format(**values) if item.max_length else "",
        FAULTS["too_few"].format(**values) if item.fewest else "",
        _several(item),
    ]
    return [each for each in sentences if each]


def fault(item: Item, code: str) -> str:
    words = FAULTS[code].format(**_values(item))
    return f"{words} {_range(item)}" if code == "out_of_range" else words


def _several(item: Item) -> str:
    if not item.repeats or len(item.options) < 2:
        return ""
    if typed.most_answers(item) < len(item.options):
        return fault(item, "too_many")
    return pgettext("patient", "Choose all that apply.")


def _range(item: Item) -> str:
    values = _values(item)
    is_moment = item.earliest or item.latest
    has_lowest, has_highest = values["lowest"] != "", values["highest"] != ""
    if has_lowest and has_highest:
        words = pgettext("patient", "From {lowest} to {highest}.")
    elif has_lowest and is_moment:
        words = pgettext("patient", "{lowest} or later.")
    elif has_lowest:
        words = pgettext("patient", "{lowest} or more.")
    elif has_highest and is_moment:
        words = pgettext("patient", "{highest} or earlier.")
    elif has_highest:
        words = pgettext("patient", "{highest} or less.")
    else:
        words = ""
    return words.format(**values)


def _values(item: Item) -> dict[str, object]:
    return {
        "lowest": item.earliest if item.minimum is None else plain_number(item.minimum),
        "highest": item.latest if item.maximum is None else plain_number(item.maximum),
        "step": plain_number(item.step or 1),
        "places": item.decimal_places,
        "shortest": item.min_length,
        "longest": typed.max_text_length(item),
        "fewest": item.fewest,
        "most": typed.most_answers(item),
    }
