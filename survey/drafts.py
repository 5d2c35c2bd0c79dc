"""What a patient has filled in so far. `registration` discards it when her links close."""

import re
from collections.abc import Iterable

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from survey import responses
from survey.models import Assignment, Draft, Questionnaire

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
def save(token: str, version: Questionnaire, changes: Fields, consents: set[str]) -> bool:
    """False if the link has closed, or if one of the `consents` is not given, or no longer."""
    assignment = responses.locked_if_open(token)
    if assignment is None:
        return False
    content = changed(on(version, of(assignment)), changes)
    if consents <= content.keys():
        Draft(assignment=assignment, questionnaire=version, content=content).save()
        return True
    if consents & changes.keys() - content.keys():  # she has withdrawn it
        Draft.objects.filter(assignment=assignment).delete()
    return False


def expired() -> QuerySet[Draft]:
    return Draft.objects.filter(assignment__task__expires_at__lte=Now())


def discard_expired() -> None:
    expired().delete()
