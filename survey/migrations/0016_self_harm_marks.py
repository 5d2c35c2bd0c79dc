"""Marks each stored question about self-harm that has no mark: every answer but "never".

A version does not keep its questions' codes, unless it keeps its whole file. So a question is also
known by a LOINC code in its link id, and by the words of the usual instruments.
"""

import re
from collections.abc import Iterator
from typing import Any

from django.db import migrations

Json = dict[str, Any]

CODE = re.compile(r"(?<![\d-])(44260-8|93246-7|93247-5|93248-3|93249-1|93250-9|93267-3)$")
WORDS = re.compile(
    r"better off dead|wished you were dead|thoughts? of (harm|hurt|kill)ing (my|your)sel"
    r"|죽는 (것이|게) (더 )?(낫|나을)|(?<![가-힣])자해",
    re.IGNORECASE,
)
NEVER_CODES = ("LA6568-5", "LA32-8", "LA6270-8", "False")
NEVER_WORDS = re.compile(
    r"not at all|no|never|전혀( 없\w*| 아니\w*| 그렇지 않\w*)?|없음|아니[요오]", re.IGNORECASE
)


def all_items(parent: Json, key: str) -> Iterator[Json]:
    for item in parent.get(key) or []:
        yield item
        yield from all_items(item, key)


def coded_in_the_file(definition: Json) -> set[str]:
    return {
        str(item.get("linkId"))
        for item in all_items(definition.get("file", {}), "item")
        for coding in item.get("code") or []
        if isinstance(coding, dict) and CODE.search(str(coding.get("code")))
    }


def code_of(option: Json) -> str:
    [value] = option["answer"].values()
    return str(value.get("code", value.get("display")) if isinstance(value, dict) else value)


def urgent_codes(options: list[Json]) -> list[str]:
    calm = [
        each
        for each in options
        if code_of(each) in NEVER_CODES or NEVER_WORDS.fullmatch(each["label"].strip(" ."))
    ]
    weights = {each["weight"] for each in options if each.get("weight") is not None}
    if not calm and len(weights) > 1:
        calm = [each for each in options if each.get("weight") == min(weights)]
    return [code_of(each) for each in options if each not in calm] if calm else []


def mark(definition: Json, marks: list[str]) -> list[str]:
    """The marks to add. The questions that are found are flagged in `definition`."""
    coded, added = coded_in_the_file(definition), []
    for item in all_items(definition, "items"):
        name = item.get("copy_of") or item["link_id"]
        words = f"{item['text']} {item.get('text_in_file') or ''}"
        is_asked = item.get("fixed") is None and not item.get("calculation")
        if not (is_asked and (name in coded or CODE.search(name) or WORDS.search(words))):
            continue
        is_marked = any(re.match(f"{re.escape(name)}[=<>]", each) for each in marks)
        new = [] if is_marked else urgent_codes(item.get("options", []))
        if is_marked or new:
            item["is_about_self_harm"] = True
            added += [f"{name}={code}" for code in new]
    return added


def mark_self_harm(apps: Any, schema_editor: Any) -> None:
    for version in apps.get_model("survey", "Questionnaire").objects.iterator():
        if added := mark(version.definition, version.urgent_answers):
            version.urgent_answers = sorted({*version.urgent_answers, *added})
        version.save(update_fields=["definition", "urgent_answers"])


class Migration(migrations.Migration):
    dependencies = [("survey", "0015_follow_ups_departments")]

    operations = [migrations.RunPython(mark_self_harm, migrations.RunPython.noop)]
