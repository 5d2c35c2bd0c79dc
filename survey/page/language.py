"""Which language the page speaks, and which its questions do.

Django's own choice will not do: it knows only languages that have a catalogue, while a
questionnaire may be translated into any.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.utils import translation

from survey.questions.items import Definition, Translated

Part = TypeVar("Part", bound=Translated)

DEFAULT = "ko"
WISH = re.compile(r"(?P<tag>[a-z0-9-]+)(?:\s*;\s*q=(?P<weight>[01](?:\.[0-9]*)?))?")
MOST_WISHES = 50


@dataclass(frozen=True)
class Language:
    tag: str
    offered: list[str]
    of_file: str = ""

    @classmethod
    def wished(cls, request: HttpRequest, definition: Definition | None = None) -> "Language":
        of_file = definition.language if definition else ""
        translations = definition.translated_into() if definition else []
        theirs = [*translations, of_file.lower()] if translations and of_file else translations
        ours = _with_catalogues()
        offered = [*ours, *sorted({tag for tag in theirs if not _is_among(tag, ours)})]
        tag = next(filter(None, (_granted(wish, offered) for wish in _wishes(request))), DEFAULT)
        return cls(tag, offered, of_file)

    @cached_property
    def of_page(self) -> str:
        return _granted(self.tag, _with_catalogues()) or settings.LANGUAGE_CODE

    @property
    def direction(self) -> str:
        return direction_of(self.of_page)

    def spoken(self) -> translation.override:
        """Only for the wording: what is stored must be the same in any language."""
        return translation.override(self.of_page)

    def others(self) -> list[tuple[str, str]]:
        return [(tag, _own_name(tag)) for tag in self.offered if tag != self.tag]

    def translate(self, part: Part) -> tuple[Part, str]:
        """As she reads it, and the language that it then is in."""
        tag = _nearest(self.tag, list(part.translations))
        return (part.in_language(tag), tag) if tag else (part, self.of_file or self.of_page)


def direction_of(tag: str) -> str:
    return "rtl" if _main_part(tag).lower() in settings.LANGUAGES_BIDI else "ltr"


def _wishes(request: HttpRequest) -> list[str]:
    """The switch's, and then the browser's by their weight."""
    entries = request.headers.get("Accept-Language", "").lower().split(",")[:MOST_WISHES]
    accepted = [wish for entry in entries if (wish := WISH.fullmatch(entry.strip()))]
    accepted.sort(key=lambda wish: -float(wish["weight"] or 1))
    return [request.GET.get("lang", "").lower(), *(wish["tag"] for wish in accepted)]


def _with_catalogues() -> list[str]:
    return sorted(dict(settings.LANGUAGES), key=lambda tag: tag != DEFAULT)


def _is_among(tag: str, tags: list[str]) -> bool:
    """As "en-gb" is with "en". But "zh-hant" is a choice of its own beside "zh-hans"."""
    return _main_part(tag) in tags or any(tag in (each, _main_part(each)) for each in tags)


def _granted(wish: str, offered: list[str]) -> str | None:
    if wish not in offered:
        with suppress(LookupError):  # Django knows that "zh-tw" is "zh-hant"
            return translation.get_supported_language_variant(wish)
    return _nearest(wish, offered)


def _nearest(wish: str, tags: list[str]) -> str | None:
    related = (tag for tag in tags if _main_part(tag) == _main_part(wish))
    return wish if wish in tags else next(related, None)


def _main_part(tag: str) -> str:
    return tag.partition("-")[0]


def _own_name(tag: str) -> str:
    with suppress(KeyError):
        return str(translation.get_language_info(tag)["name_local"])
    return tag
