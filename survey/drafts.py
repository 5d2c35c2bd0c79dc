"""What a patient has filled in so far. It is discarded when her links close."""

import re
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from inbox import ledger
from inbox.background.chores import for_one_round
from inbox.background.heartbeats import survive
from survey import links
from survey.follow_up import unsent
from survey.models import Assignment, Draft, Notice, Questionnaire

Fields = dict[str, list[str]]


def of(assignment: Assignment) -> Draft | None:
    return Draft.objects.filter(assignment=assignment).first()


def normalised(fields: Iterable[tuple[str, list[str]]]) -> Fields:
    """The fields in one spelling, so that what a browser does to them is never taken for a change.

    A browser posts a line break as CRLF from a form, and as LF from a script. It also drops a line
    break at the start of a text box, and posts the boxes that were left empty.
    """
    found = {}
    for name, values in fields:
        if texts := [re.sub(r"\r\n?", "\n", each.strip()) for each in values if each.strip()]:
            found[name] = texts
    return found


def changed(fields: Fields, changes: Fields) -> Fields:
    return {name: values for name, values in (fields | changes).items() if values}


def on(version: Questionnaire, draft: Draft | None) -> Fields:
    if draft is None or draft.questionnaire_id != version.pk:
        return {}
    return normalised(draft.content.items())


@transaction.atomic
def save(
    token: str, version: Questionnaire, changes: Fields, consents: set[str], is_send: bool = False
) -> bool:
    """False if the link has closed, or if one of the `consents` is not given, or no longer."""
    link = links.locked(token)
    if not isinstance(link, Notice) or links.why_closed(link):
        return False
    survey = link.assignment
    draft = of(survey)
    saved = on(version, draft)
    content = changed(saved, changes)
    if not consents <= content.keys():
        if consents & changes.keys() - content.keys():  # she has withdrawn it
            Draft.objects.filter(assignment=survey).delete()
        return False
    if draft and draft.questionnaire_id != version.pk:
        unsent.discard_draft(survey.subject)
        draft = None
    was_sent = is_send or bool(draft and draft.was_sent)
    if draft is None or (content, was_sent) != (saved, draft.was_sent):
        Draft(
            assignment=survey,
            questionnaire=version,
            content=content,
            notice=link,
            idle_since=Now(),
            was_sent=was_sent,
        ).save()
    return True


def expired() -> QuerySet[Draft]:
    return Draft.objects.filter(assignment__task__expires_at__lte=Now())


@transaction.atomic
def discard(drafts: QuerySet[Draft]) -> None:
    """They are asked for again under their locks: a survey may have been sent anew meanwhile."""
    subjects = drafts.values_list("assignment__subject", flat=True)
    ledger.lock_all(subjects)
    for subject in subjects.all():
        unsent.discard_draft(subject)


def discard_expired() -> None:
    for pk in for_one_round(expired().values_list("pk", flat=True)):
        survive(discard, expired().filter(pk=pk))
