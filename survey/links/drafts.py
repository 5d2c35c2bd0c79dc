"""What a patient has filled in so far. It is discarded when her links close."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from inbox import ledger
from inbox.background.chores import for_one_round
from inbox.background.heartbeats import survive
from survey.follow_up import unsent
from survey.links import tokens
from survey.models import Assignment, Draft, Notice, Questionnaire, Response

Fields = dict[str, list[str]]


MOST_DRAFTS = 10  # of one survey: a browser that keeps nothing begins a new one at each visit


@dataclass(frozen=True)
class Author:
    """Whose draft it is. By default, that of whoever has given the patient's birth date."""

    browser: str = ""  # the keyed hash of the browser's id
    is_proven: bool = True  # she has given the birth date, so any browser is hers

    @property
    def owns(self) -> list[str]:
        """The values of a draft's `browser` that she may see. She saves under the first."""
        return ["", self.browser] if self.is_proven else [self.browser]

    def may_see(self, response: Response) -> bool:
        return self.is_proven or response.content.get("browser") == self.browser


def of(assignment: Assignment, author: Author) -> Draft | None:
    return assignment.drafts.filter(browser__in=author.owns).order_by("browser").first()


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
    token: str,
    author: Author,
    version: Questionnaire,
    changes: Fields,
    consents: set[str],
    is_send: bool = False,
) -> bool:
    """False if the link has closed, or if one of the `consents` is not given, or no longer."""
    link = tokens.locked(token)
    if not isinstance(link, Notice) or tokens.why_closed(link):
        return False
    survey = link.assignment
    draft = of(survey, author)
    saved = on(version, draft)
    content = changed(saved, changes)
    if not consents <= content.keys():
        if draft and consents & changes.keys() - content.keys():  # she has withdrawn it
            draft.delete()
        return False
    if draft and draft.questionnaire_id != version.pk:
        unsent.discard_draft(draft)
        draft = None
    if draft is None:
        _make_room(survey)
    was_sent = is_send or bool(draft and draft.was_sent)
    if draft is None or (content, was_sent) != (saved, draft.was_sent):
        Draft(
            pk=draft.pk if draft else None,
            assignment=survey,
            browser=author.owns[0],
            questionnaire=version,
            content=content,
            notice=link,
            idle_since=Now(),
            was_sent=was_sent,
        ).save()
    return True


def _make_room(survey: Assignment) -> None:
    """The latest of the others goes, so that nobody can push out the draft that she began."""
    for draft in survey.drafts.order_by("pk")[MOST_DRAFTS - 1 :]:
        unsent.discard_draft(draft)


def expired() -> QuerySet[Draft]:
    return Draft.objects.filter(assignment__task__expires_at__lte=Now())


@transaction.atomic
def discard(drafts: QuerySet[Draft]) -> None:
    """They are asked for again under their locks: a survey may have been sent anew meanwhile."""
    subjects = drafts.values_list("assignment__subject", flat=True)
    ledger.lock_all(subjects)
    for subject in subjects.all():
        unsent.discard_drafts(subject)


def discard_expired() -> None:
    for pk in for_one_round(expired().values_list("pk", flat=True)):
        survive(discard, expired().filter(pk=pk))
