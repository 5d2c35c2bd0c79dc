"""Which language the page speaks, and which its questions do."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from django.http import HttpRequest
from django.utils.translation import get_language_info
from django.utils.translation.trans_real import parse_accept_lang_header

from survey.page.texts import TEXTS
from survey.questions.items import Definition, Translated

Part = TypeVar("Part", bound=Translated)

DEFAULT = "ko"
FOR_OTHER_LANGUAGES = "en"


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
        offered = [*TEXTS, *sorted({tag for tag in theirs if _main_part(tag) not in TEXTS})]
        accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
        wishes = [request.GET.get("lang", "").lower(), *(tag for tag, _ in accepted)]
        tag = next(filter(None, (_nearest(wish, offered) for wish in wishes)), DEFAULT)
        return cls(tag, offered, of_file)

    @property
    def of_page(self) -> str:
        return self.tag if self.tag in TEXTS else FOR_OTHER_LANGUAGES

    @property
    def texts(self) -> dict[str, str]:
        return TEXTS[self.of_page]

    def others(self) -> list[tuple[str, str]]:
        return [(tag, _own_name(tag)) for tag in self.offered if tag != self.tag]

    def translate(self, part: Part) -> tuple[Part, str]:
        """As she reads it, and the language that it then is in."""
        tag = _nearest(self.tag, list(part.translations))
        return (part.in_language(tag), tag) if tag else (part, self.of_file or self.of_page)


def _nearest(wish: str, tags: list[str]) -> str | None:
    related = (tag for tag in tags if _main_part(tag) == _main_part(wish))
    return wish if wish in tags else next(related, None)


def _main_part(tag: str) -> str:
    return tag.partition("-")[0]


def _own_name(tag: str) -> str:
    with suppress(KeyError):
        return str(get_language_info(tag)["name_local"])
    return tag
