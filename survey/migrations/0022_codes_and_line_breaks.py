"""Stores codes beside or in place of a follow-up's English, and plain line breaks in drafts."""

import re
from typing import Any

from django.db import migrations

Json = dict[str, Any]

OUTCOMES = {
    "Reached her: she needs no further help now": "safe",
    "Reached her: care is arranged": "care_arranged",
    "Emergency services or the emergency room took over": "emergency",
    "Not reached: handed over to her care team": "handed_over",
    "A mistaken answer, or not hers": "mistake",
    "Something else": "other",
}
OUR_WORDS = ("The total score", "Yes", "No")  # all else is the questionnaire's or the patient's


def with_recipes(content: Json) -> Json:
    parts_of = {mark: mark.rsplit(": ", 1) for mark in content["urgent"]}
    parts_of |= {answer: [answer] for _, answer in content.get("answers", [])}
    recipes = {
        text: {"separator": ": ", "parts": [recipe_for(part) for part in parts]}
        for text, parts in parts_of.items()
        if any(part in OUR_WORDS for part in parts)
    }
    return {"recipes": recipes} | content


def recipe_for(part: str) -> Json | str:
    return {"message": part, "values": {}} if part in OUR_WORDS else part


def store_codes(apps: Any, schema_editor: Any) -> None:
    for model in ("FollowUp", "UnsentPage"):
        for row in apps.get_model("survey", model).objects.filter(content__isnull=False).iterator():
            row.content = with_recipes(row.content)
            row.save(update_fields=["content"])
    closed = apps.get_model("survey", "FollowUp").objects.filter(closing__isnull=False)
    for follow_up in closed.iterator():
        label = follow_up.closing["outcome"]
        follow_up.closing["outcome"] = OUTCOMES.get(label, label)
        follow_up.save(update_fields=["closing"])


def normalise_drafts(apps: Any, schema_editor: Any) -> None:
    for draft in apps.get_model("survey", "Draft").objects.iterator():
        content = {}
        for name, values in draft.content.items():
            if texts := [re.sub(r"\r\n?", "\n", each.strip()) for each in values if each.strip()]:
                content[name] = texts
        if content != draft.content:
            draft.content = content
            draft.save(update_fields=["content"])


class Migration(migrations.Migration):
    dependencies = [("survey", "0021_set_aside_time")]

    operations = [
        migrations.RunPython(store_codes, migrations.RunPython.noop),
        migrations.RunPython(normalise_drafts, migrations.RunPython.noop),
    ]
