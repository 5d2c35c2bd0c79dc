"""The page with the questions, and the reply to its script's autosave."""

import math
from typing import Any

from django.conf import settings
from django.http import HttpResponse, JsonResponse
from django.utils.functional import Promise
from django.utils.translation import pgettext, pgettext_lazy

from survey.catalogue import review_marks
from survey.page import rendering
from survey.page.blocks import Layout
from survey.page.filled_form import FilledForm

LONG_FORM = 6  # questions

# The page's status line. A status is compared by identity, never by its words.
SAVED = pgettext_lazy("patient", "Saved so far, and not sent yet.")
NEEDS_CONSENT = pgettext_lazy("patient", "Nothing is saved until you give the required consent.")
NEEDS_BIRTH_DATE = pgettext_lazy(
    "patient", "Not saved. Please press the button to send, and we will ask for your birth date."
)
TOO_LONG = pgettext_lazy(
    "patient", "Not saved: your answer to “{question}” is too long. Your other answers are saved."
)


def show(form: FilledForm, title: str, status: Promise | None, **context: Any) -> HttpResponse:
    with form.language.activated():
        blocks = Layout(form).blocks()
        consents = _consents(form)
        progress = _progress(form)
        save_status = _word_status(form, status)
    questions = [each for top in blocks for each in top.with_descendants() if each.item.is_asked]
    numbered = [each for each in questions if not each.item.copy_of]
    is_long = len(numbered) >= LONG_FORM
    if is_long:
        for number, block in enumerate(numbered, 1):
            block.position = f"{number} / {len(numbered)}"

    faults = [(each["name"], each["title"], each["fault"]) for each in consents if each["fault"]]
    needs_consent = bool(form.missing_consents)  # the questions are then out of sight
    if not needs_consent:
        faults += [(each.name, each.item.label, each.fault) for each in questions if each.fault]
    untold = form.untold if form.is_send and not needs_consent else set()
    to_point_out = questions if untold else []
    return rendering.page(
        form.request,
        "patient/form.html",
        form.language,
        title=title,
        version=form.version.version,
        consents=consents,
        blocks=blocks,
        faults=faults,
        unanswered=[each for each in to_point_out if each.name in form.unanswered],
        set_aside=[each for each in to_point_out if each.name in form.set_aside],
        is_outdated=form.is_send and form.is_outdated,
        told=" ".join(sorted(untold | form.told)),
        base=form.base if status is SAVED else "",
        hidden=" ".join(_hidden(form)),
        progress=progress if is_long else None,
        save_status=save_status,
        is_all_saved=status is SAVED and not form.too_long,
        needs_consent=needs_consent,
        is_by_proxy=form.is_by_proxy,
        has_answers=form.has_answers,
        can_be_urgent=bool(form.marks),
        can_be_reviewed=review_marks.has_any(form.version),
        draft_minutes=math.ceil(settings.ENV.URGENT_DRAFT_MINUTES),
        is_urgent=form.is_urgent or context.get("is_followed_up"),
        **context,
    )


def reply_to_autosave(form: FilledForm, status: Promise) -> HttpResponse:
    """Tell the page's script what to show, so that the script needs no rules of its own."""
    with form.language.activated():
        progress = _progress(form)
        words = _word_status(form, status)
    refused = form.too_long if status is SAVED else set()
    state = {
        "address": f"?{rendering.usual_query(form.request, form.language)}",
        "hidden": _hidden(form),
        "urgent": form.is_urgent,
        "progress": progress,
        "status": words,
        "settled": status is not NEEDS_CONSENT and status is not NEEDS_BIRTH_DATE,
        "refused": sorted(refused),
        "base": form.base if status is SAVED else "",
        "elsewhere": {
            name: form.fields.get(name, [])
            for name in form.fields.keys() | form.on_the_page.keys()
            if form.fields.get(name) != form.on_the_page.get(name)
        },
    }
    return JsonResponse(state, status=413 if refused else 200, headers=rendering.PRIVACY_HEADERS)


def reply_to_late_autosave(form: FilledForm) -> HttpResponse:
    """A patient with an urgent answer is asked to send it although the link has closed."""
    if form.is_urgent:
        status = pgettext_lazy(
            "patient",
            "This survey has closed meanwhile. Please send your answers all the same, so that "
            "staff see the urgent one.",
        )
    else:
        status = pgettext_lazy(
            "patient", "This survey has closed meanwhile, so these answers cannot be stored."
        )
    return reply_to_autosave(form, status)


def _word_status(form: FilledForm, status: Promise | None) -> str:
    too_long = [item for item in form.items.values() if form.is_too_long(item)]
    if status is SAVED and too_long:
        labels = (form.language.translate(item).part.label for item in too_long)
        return TOO_LONG.format(question=", ".join(labels))
    return str(status or "")


def _hidden(form: FilledForm) -> list[str]:
    return [name for link_id, name in form.names.items() if link_id not in form.sheet.shown]


def _progress(form: FilledForm) -> dict[str, Any]:
    sheet = form.sheet
    asked = [link_id for link_id in sheet.shown - sheet.spare if form.items[link_id].is_asked]
    counts = {"done": len(asked) - len(sheet.unanswered), "asked": len(asked)}
    return counts | {"words": pgettext("patient", "{done} of {asked} answered").format(**counts)}


def _consents(form: FilledForm) -> list[dict[str, Any]]:
    words = pgettext("patient", "We need your agreement to take your answers.")
    faults = dict.fromkeys(form.missing_consents, words) if form.demands_consent else {}
    return [
        {**each, "name": name, "agreed": name in form.fields, "fault": faults.get(name)}
        for name, each in form.consents.items()
    ]
