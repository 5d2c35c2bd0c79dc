"""Text that is made in one place and read in another, perhaps in another language.

A `Phrase` is its English text, which logs, commands and programs get. It also carries a recipe:
a code or a catalogue message, and the values that fill it. A row stores the English in its own
columns and the recipes in `phrases`, by column name. `worded` words a phrase for whoever reads it.

Code decides by a phrase's code and never by its English. Text that is shown as soon as it is
made needs only `gettext`.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from math import isfinite
from typing import Any, Self

from django.conf import settings
from django.utils import translation

Recipe = dict[str, Any]
Recipes = dict[str, Recipe]  # by the name of the column that holds the English

_english_by_code: dict[str, str] = {}


class Phrase(str):
    recipe: Recipe

    @classmethod
    def of(cls, english: str, recipe: Recipe) -> Self:
        made = cls(english)
        made.recipe = recipe
        return made

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the recipe


def phrase(english: str, /, **values: object) -> Phrase:
    """A message of the catalogue, filled with values. A value may be another phrase."""
    return _fill(english, values, message=english)


def counted(one: str, many: str, count: int, /, **values: object) -> Phrase:
    """A message with a singular and a plural. Both may name `{count}`."""
    return _fill(one if count == 1 else many, {**values, "count": count}, message=one, many=many)


def coded(code: str, english: str) -> Callable[..., Phrase]:
    """Declare a phrase that has a code, at the top of its module. Rows keep the code for good."""
    if _english_by_code.setdefault(code, english) != english:
        raise ValueError(f"The code {code} is taken.")
    return lambda **values: _fill(english, values, code=code)


def joined(separator: str, parts: Iterable[str]) -> Phrase:
    """As `str.join`, without the blank parts."""
    filled = [part for part in parts if part]
    recipe = {"separator": separator, "parts": [_as_json(part) for part in filled]}
    return Phrase.of(separator.join(filled), recipe)


def code_of(text: str) -> str | None:
    """The code of a phrase that `coded` declared. Any other text has none."""
    return text.recipe.get("code") if isinstance(text, Phrase) else None


def recipes_of(**columns: object) -> Recipes | None:
    """The value of `phrases` for a row that stores these texts in these columns."""
    phrases = {name: text for name, text in columns.items() if isinstance(text, Phrase) and text}
    return {name: text.recipe for name, text in phrases.items()} or None


def phrase_in(row: Any, column: str) -> str:
    """The text in a row's column, as the phrase that was stored there."""
    return restored(getattr(row, column) or "", (row.phrases or {}).get(column))


def restored(text: str, recipe: Recipe | None = None) -> str:
    """A stored text as a phrase. Without a recipe, the whole text is taken as a message."""
    if isinstance(text, Phrase) or not text:
        return text
    return Phrase.of(text, recipe or {"sentence": text})


def worded(text: str) -> str:
    """The text in the active language, or as it is if the catalogue does not have it."""
    # A recipe may be of an app that has gone, and a hospital's own catalogue may have a slip.
    with suppress(LookupError, ValueError):
        return str(_word(_as_json(restored(text))))
    return text


def for_alerts(text: str) -> str:
    with translation.override(settings.ENV.ALERT_LANGUAGE):
        return worded(text)


def for_hospital(text: str) -> str:
    if not text:  # most results have no reason, and switching the language costs time
        return ""
    with translation.override(settings.ENV.HOSPITAL_LANGUAGE):
        return worded(text)


def escaped(text: str) -> str:
    """The text without what PostgreSQL cannot hold: NUL and lone surrogates."""
    return text.replace("\0", r"\x00").encode(errors="backslashreplace").decode()


def _fill(english: str, values: dict[str, object], **recipe: str) -> Phrase:
    stored = {name: _as_json(value) for name, value in values.items()}
    return Phrase.of(english.format(**values), {**recipe, "values": stored})


def _as_json(value: object) -> Any:
    if isinstance(value, Phrase):
        return value.recipe
    if type(value) is int or (type(value) is float and isfinite(value)):
        return value
    return escaped(str(value))


def _word(recipe: Any) -> Any:
    if not isinstance(recipe, dict):
        return recipe
    if "parts" in recipe:
        return recipe["separator"].join(map(_word, recipe["parts"]))
    if "sentence" in recipe:
        return translation.gettext(recipe["sentence"])
    message = _english_by_code[recipe["code"]] if "code" in recipe else recipe["message"]
    values = {name: _word(value) for name, value in recipe["values"].items()}
    if "many" in recipe:
        return translation.ngettext(message, recipe["many"], values["count"]).format(**values)
    return translation.gettext(message).format(**values)
