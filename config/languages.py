"""The languages on offer: English, and each language that has a catalogue."""

from collections.abc import Iterable
from pathlib import Path

from django.conf.locale import LANG_INFO
from django.core.exceptions import ImproperlyConfigured
from django.utils.translation import to_language

SHIPPED = Path(__file__).resolve().parent / "locale"
SOURCE = "en"


def find_languages(folders: Iterable[Path]) -> list[tuple[str, str]]:
    """List each language's tag and native name, for Django's LANGUAGES."""
    files = (file for folder in folders for file in folder.glob("*/LC_MESSAGES/django.mo"))
    tags = dict.fromkeys([SOURCE, *sorted(to_language(file.parts[-3]) for file in files)])
    return [(tag, str(LANG_INFO.get(tag, {}).get("name_local", tag))) for tag in tags]


def require_known(setting: str, tag: str, languages: list[tuple[str, str]]) -> None:
    if tag not in dict(languages):
        raise ImproperlyConfigured(
            f"The setting {setting} is wrong: choose one of {', '.join(dict(languages))}."
        )
