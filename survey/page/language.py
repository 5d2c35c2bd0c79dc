"""Choosing the language of the page, and of its questions.

Django's own choice will not do: it knows only languages that have a catalogue, while a
questionnaire may be translated into any.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

from django.conf import settings
from django.http import HttpRequest
from django.utils import translation

from survey.questions.items import Definition, Translated

Part = TypeVar("Part", bound=Translated)

DEFAULT = "ko"
WISH = re.compile(r"(?P<tag>[a-z0-9-]+)(?:\s*;\s*q=(?P<weight>[01](?:\.[0-9]*)?))?")
MOST_WISHES = 50


@dataclass(frozen=True)
class Translation(Generic[Part]):
    part: Part  # a question, an option or a unit, as the patient reads it
    language: str


@dataclass(frozen=True)
class Language:
    tag: str
    offered: list[str]
    of_file: str = ""  # the language of the questionnaire's untranslated texts

    @classmethod
    def choose(cls, request: HttpRequest, definition: Definition | None = None) -> "Language":
        of_file = definition.language if definition else ""
        of_questions = set(definition.translated_into() if definition else [])
        if of_questions and of_file:
            of_questions.add(of_file.lower())
        ours = _with_catalogues()
        offered = [*ours, *sorted(tag for tag in of_questions if not _is_among(tag, ours))]
        for wish in _wishes(request):
            if tag := _match(wish, offered):
                return cls(tag, offered, of_file)
        return cls(DEFAULT, offered, of_file)

    @cached_property
    def of_page(self) -> str:
        return _match(self.tag, _with_catalogues()) or settings.LANGUAGE_CODE

    @property
    def direction(self) -> str:
        return direction_of(self.of_page)

    def activated(self) -> translation.override:
        """Use this only while wording the page: what is stored must be the same in any language."""
        return translation.override(self.of_page)

    def others(self) -> list[tuple[str, str]]:
        return [(tag, _own_name(tag)) for tag in self.offered if tag != self.tag]

    def translate(self, part: Part) -> Translation[Part]:
        tag = _nearest(self.tag, list(part.translations))
        if tag:
            return Translation(part.in_language(tag), tag)
        return Translation(part, self.of_file or self.of_page)


def direction_of(tag: str) -> str:
    return "rtl" if _main_part(tag).lower() in settings.LANGUAGES_BIDI else "ltr"


def _wishes(request: HttpRequest) -> list[str]:
    """The language of the page's switch, and then the browser's languages by weight."""
    entries = request.headers.get("Accept-Language", "").lower().split(",")[:MOST_WISHES]
    accepted = [wish for entry in entries if (wish := WISH.fullmatch(entry.strip()))]
    accepted.sort(key=lambda wish: -float(wish["weight"] or 1))
    return [request.GET.get("lang", "").lower(), *(wish["tag"] for wish in accepted)]


def _with_catalogues() -> list[str]:
    return sorted(dict(settings.LANGUAGES), key=lambda tag: tag != DEFAULT)


def _is_among(tag: str, tags: list[str]) -> bool:
    """For example, "en-gb" is among ["en"], but "zh-hant" is not among ["zh-hans"]."""
    return _main_part(tag) in tags or any(tag in (each, _main_part(each)) for each in tags)


def _match(wish: str, offered: list[str]) -> str | None:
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
