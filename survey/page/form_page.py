"""The page with the questions, and what its script is told as she goes."""

import math
from typing import Any

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.utils.functional import Promise
from django.utils.translation import pgettext, pgettext_lazy

from survey.page import rendering, tab_changes
from survey.page.blocks import Block, Layout
from survey.page.filled_form import Sitting

LONG_FORM = 6  # questions

# A page's status: whether her answers are saved.
SAVED = pgettext_lazy("patient", "Saved so far, and not sent yet.")
NEEDS_CONSENT = pgettext_lazy("patient", "Nothing is saved until you give the required consent.")
NEEDS_BIRTH_DATE = pgettext_lazy(
    "patient", "Not saved. Please press the button to send, and we will ask for your birth date."
)
TOO_LONG = pgettext_lazy(
    "patient", "Not saved: your answer to “{question}” is too long. Your other answers are saved."
)


def show(sitting: Sitting, title: str, status: Promise | None, **context: Any) -> HttpResponse:
    with sitting.language.spoken():
        blocks = Layout(sitting).blocks()
        consents, progress = _consents(sitting), _progress(sitting)
        save_status = _in_words(sitting, status)
    questions = [each for top in blocks for each in top.with_descendants() if each.item.is_asked]
    numbered = [each for each in questions if not each.item.copy_of]
    is_long = len(numbered) >= LONG_FORM
    for number, block in enumerate(numbered if is_long else [], 1):
        block.position = f"{number} / {len(numbered)}"

    faults = [(each["name"], each["title"], each["fault"]) for each in consents if each["fault"]]
    needs_consent = bool(sitting.missing_consents)  # and so the questions are out of sight
    if not needs_consent:
        faults += [(each.name, each.item.label, each.fault) for each in questions if each.fault]
    untold = sitting.untold if sitting.is_send and not needs_consent else set()
    return rendering.page(
        sitting.request,
        "patient/form.html",
        sitting.language,
        title=title,
        version=sitting.version.version,
        consents=consents,
        blocks=blocks,
        faults=faults,
        unanswered=_among(questions, sitting.unanswered) if untold else [],
        set_aside=_among(questions, sitting.set_aside) if untold else [],
        is_outdated=sitting.is_send and sitting.is_outdated,
        told=" ".join(sorted(untold.union(sitting.told or []))),
        base=_base(sitting, status),
        hidden=" ".join(_hidden(sitting)),
        progress=progress if is_long else None,
        save_status=save_status,
        is_all_saved=status is SAVED and not sitting.too_long,
        needs_consent=needs_consent,
        is_by_proxy=sitting.is_by_proxy,
        has_answers=sitting.has_answers,
        can_be_urgent=bool(sitting.marks),
        draft_minutes=math.ceil(settings.ENV.URGENT_DRAFT_MINUTES),
        is_urgent=sitting.is_urgent or context.get("is_followed_up"),
        **context,
    )


def sync(sitting: Sitting, status: Promise) -> HttpResponse:
    """The script asks, so that the rules stand only here."""
    with sitting.language.spoken():
        progress, words = _progress(sitting), _in_words(sitting, status)
    refused = _refused(sitting, status)
    state = {
        "address": f"?{rendering.usual_query(sitting.request, sitting.language)}",
        "hidden": _hidden(sitting),
        "urgent": sitting.is_urgent,
        "progress": progress,
        "status": words,
        "settled": status is not NEEDS_CONSENT and status is not NEEDS_BIRTH_DATE,
        "refused": sorted(refused),
        "base": _base(sitting, status),
        "elsewhere": {
            name: sitting.fields.get(name, [])
            for name in sitting.fields.keys() | sitting.on_the_page.keys()
            if sitting.fields.get(name) != sitting.on_the_page.get(name)
        },
    }
    return rendering.private(JsonResponse(state, status=413 if refused else 200))


def sync_when_closed(sitting: Sitting) -> HttpResponse:
    """She must not be talked out of sending a cry for help."""
    if sitting.is_urgent:
        status = pgettext_lazy(
            "patient",
            "This survey has closed meanwhile. Please send your answers all the same, so that "
            "staff see the urgent one.",
        )
    else:
        status = pgettext_lazy(
            "patient", "This survey has closed meanwhile, so these answers cannot be stored."
        )
    return sync(sitting, status)


def _refused(sitting: Sitting, status: Promise | None) -> set[str]:
    """The fields that were left out when the draft was saved."""
    return sitting.too_long if status is SAVED else set()


def _in_words(sitting: Sitting, status: Promise | None) -> str:
    too_long = [item for item in sitting.items.values() if sitting.is_too_long(item)]
    if status is SAVED and too_long:
        labels = (sitting.language.translate(item)[0].label for item in too_long)
        return TOO_LONG.format(question=", ".join(labels))
    return str(status or "")


def _base(sitting: Sitting, status: Promise | None) -> str:
    """A refused field gets a digest that no post matches, so it still counts as changed."""
    if status is not SAVED:
        return ""
    return tab_changes.base_of(sitting.fields | {name: [] for name in sitting.too_long})


def _hidden(sitting: Sitting) -> list[str]:
    return [name for link_id, name in sitting.names.items() if link_id not in sitting.sheet.shown]


def _among(questions: list[Block], names: list[str]) -> list[Block]:
    return [block for block in questions if block.name in names]


def _progress(sitting: Sitting) -> dict[str, Any]:
    sheet = sitting.sheet
    asked = sum(sitting.items[link_id].is_asked for link_id in sheet.shown - sheet.spare)
    counts = {"done": asked - len(sheet.unanswered), "asked": asked}
    return counts | {"words": pgettext("patient", "{done} of {asked} answered").format(**counts)}


def _consents(sitting: Sitting) -> list[dict[str, Any]]:
    faulted = sitting.missing_consents if sitting.demands_consent else set()
    words = pgettext("patient", "We need your agreement to take your answers.")
    return [
        {**each, "name": name, "agreed": name in sitting.fields, "fault": name in faulted and words}
        for name, each in sitting.consents.items()
    ]
