"""Text that is made in one place and read in another, perhaps in another language.

A `Phrase` is its English text, which logs, commands and programs get. It also carries a recipe:
a code and its values. `kept` gives the recipes for a row's `phrases` column, and `worded` words
one for whoever is reading. Text that is shown as soon as it is made needs only `gettext`.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Self

from django.conf import settings
from django.utils import translation

Recipe = dict[str, Any]
Kept = dict[str, Recipe]  # by the English text, so a recipe never words a text that replaced it

CODES: dict[str, str] = {}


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
    """The catalogue's message is its code. A value may be another phrase."""
    return _filled(english, values, message=english)


def counted(one: str, many: str, count: int, /, **values: object) -> Phrase:
    """Both forms may name `{count}`."""
    return _filled(one if count == 1 else many, {**values, "count": count}, message=one, many=many)


def coded(code: str, english: str) -> Callable[..., Phrase]:
    """Declares a cause, at the top of its module. Rows keep the code, so it never changes."""
    if CODES.setdefault(code, english) != english:
        raise ValueError(f"The code {code} is taken.")
    return lambda **values: _filled(english, values, code=code)


def joined(separator: str, parts: Iterable[str]) -> Phrase:
    """As `str.join`, without the blank parts."""
    filled = [part for part in parts if part]
    recipe = {"separator": separator, "parts": [_stored(part) for part in filled]}
    return Phrase.of(separator.join(filled), recipe)


def kept(*texts: object) -> Kept | None:
    """For the `phrases` column of the row that stores these texts."""
    return {text: text.recipe for text in texts if isinstance(text, Phrase) and text} or None


def restored(text: str, phrases: Kept | None) -> str:
    """A stored text as the phrase that it was, to go into another."""
    if isinstance(text, Phrase) or not text:
        return text
    return Phrase.of(text, (phrases or {}).get(text) or {"sentence": text})


def worded(text: str, phrases: Kept | None = None) -> str:
    """In the active language. Without a recipe, it is looked up as a whole, or stays as it is."""
    # A recipe may be of an app that has gone, and a hospital's own catalogue may have a slip.
    with suppress(LookupError, ValueError):
        return str(_words(_stored(restored(text, phrases))))
    return text


def for_alerts(text: str) -> str:
    with translation.override(settings.ENV.ALERT_LANGUAGE):
        return worded(text)


def for_hospital(text: str) -> str:
    if not text:  # as most results' reasons are
        return ""
    with translation.override(settings.ENV.HOSPITAL_LANGUAGE):
        return worded(text)


def escaped(text: str) -> str:
    """Without what PostgreSQL cannot hold: NUL and lone surrogates."""
    return text.replace("\0", r"\x00").encode(errors="backslashreplace").decode()


def _filled(english: str, values: dict[str, object], **recipe: str) -> Phrase:
    stored = {name: _stored(value) for name, value in values.items()}
    return Phrase.of(english.format(**values), {**recipe, "values": stored})


def _stored(value: object) -> Any:
    if isinstance(value, Phrase):
        return value.recipe
    is_number = type(value) is int or (type(value) is float and abs(value) < float("inf"))
    return value if is_number else escaped(str(value))


def _words(recipe: Any) -> Any:
    if not isinstance(recipe, dict):
        return recipe
    if "parts" in recipe:
        return recipe["separator"].join(map(_words, recipe["parts"]))
    if "sentence" in recipe:
        return translation.gettext(recipe["sentence"])
    message = CODES[recipe["code"]] if "code" in recipe else recipe["message"]
    values = {name: _words(value) for name, value in recipe["values"].items()}
    if "many" in recipe:
        return translation.ngettext(message, recipe["many"], values["count"]).format(**values)
    return translation.gettext(message).format(**values)
