"""The words that patients see for an item: its text, hints, end labels and their translations."""

import html
import re

from django.utils.html import strip_tags

from inbox.phrases import phrase
from survey.questions.answers import Json
from survey.questions.importing.context import Reading
from survey.questions.importing.extensions import value_of
from survey.questions.items import QUESTIONS, Item, Option

LINE_ENDS = re.compile(r"(?i)</?br\s*/?>|</(?:p|div|li|tr|h\d)>")
NOT_WORDS = re.compile(r"(?i)<(img|svg|video|audio|iframe|object|table|a)\b")
END_LABELS = {"lower": "lower_label", "upper": "upper_label"}


def controls_of(source: Json, reading: Reading) -> set[str]:
    concepts = map(value_of, reading.extensions.look(source, "itemControl"))
    return {each.get("code") for concept in concepts for each in (concept or {}).get("coding", [])}


def word(item: Item, source: Json, notes: list[tuple[Item, Json]], reading: Reading) -> None:
    """`notes` are the plain texts under a question, with their sources."""
    item.prefix = source.get("prefix") or ""
    item.translations = reading.translations(text=source.get("_text"), prefix=source.get("_prefix"))
    item.text = _formatted_text(item, source, reading) or item.text
    if item.kind in QUESTIONS:
        _take_notes(item, notes, reading)
        has_ends = bool(item.lower_label or item.upper_label)
        item.is_scale = has_ends or "slider" in controls_of(source, reading)
        if (example := reading.extensions.take(source, "entryFormat")) and not item.options:
            item.hint = f"{item.hint} ({example})".strip()
    if item.is_asked and not item.text:
        item.text = _stand_in_text(item, source, reading)
        reading.remarks.add(
            item.link_id, phrase("it has no text, so patients see “{text}”", text=item.text)
        )
    if item.text != (source.get("text") or ""):
        item.text_in_file = source.get("text") or ""


def _formatted_text(item: Item, source: Json, reading: Reading) -> str:
    """Where a file has both, its plain text is often a mere placeholder."""
    take = reading.extensions.take
    if markup := take(source.get("_text"), "rendering-xhtml"):
        if NOT_WORDS.search(markup):
            reading.remarks.add(
                item.link_id, phrase("pictures, tables and links in its text are not shown")
            )
        unstyled = re.sub(r"(?is)<(style|script)\b[^<]*</\1>", "", " ".join(markup.split()))
        lines = html.unescape(strip_tags(LINE_ENDS.sub("\n", unstyled))).splitlines()
        return "\n".join(filter(None, map(str.strip, lines)))
    markdown: str = take(source.get("_text"), "rendering-markdown") or ""
    if item.text and _letters(markdown) not in ("", _letters(item.text)):
        reading.remarks.add(
            item.link_id, phrase("its plain text is shown, though its Markdown differs")
        )
    return "" if item.text else markdown


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _take_notes(item: Item, notes: list[tuple[Item, Json]], reading: Reading) -> None:
    """Plain text under a question is its hint; or its label, where it has none."""
    by_field: dict[str, list[Item]] = {}
    for note, source in notes:
        controls = controls_of(source, reading)
        if "unit" in controls and not item.units:
            item.units = [Option(label=note.text, answer={"valueCoding": {"display": note.text}})]
            continue
        field = next((END_LABELS[each] for each in controls & END_LABELS.keys()), "hint")
        if field == "hint" and not item.text and "text" not in by_field:
            field = "text"
        by_field.setdefault(field, []).append(note)
    for field, parts in by_field.items():
        setattr(item, field, " ".join(part.label for part in parts))
        for language in {language for part in parts for language in part.translations}:
            words = " ".join(part.in_language(language).label for part in parts)
            item.translations.setdefault(language, {})[field] = words


def _stand_in_text(item: Item, source: Json, reading: Reading) -> str:
    names = [code.get("display") for code in source.get("code") or []]
    if source.get("answerValueSet") and item.options:
        value_set = reading.value_sets.find(source["answerValueSet"])
        names += [value_set.get("title"), value_set.get("name")]
    if len(item.options) == 1:
        names.append(item.options[0].label)
    return str(next(filter(None, names), item.link_id))
