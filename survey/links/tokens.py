"""The link behind a token, whether it came in a notice or from a member of staff."""

import json
from functools import cache, lru_cache
from typing import Any, cast

from django.conf import settings
from django.db.models import Exists, OuterRef, TextField
from django.db.models.functions import Cast
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import get_random_string

from inbox import ledger
from inbox.ledger import prepared
from inbox.ledger.prepared_models import First
from survey.models import Assignment, Death, HelpedLink, Notice, Task, hashes
from survey.questions.items import Definition

Link = Notice | HelpedLink

TOKEN_LENGTH = 22  # 131 bits in letters and digits: gateways mangle "_"
ENDED_FOR_GOOD = ("revoked", "deceased")  # such a link shows nothing, and offers no choice
RELATED = (
    "assignment__task",
    "assignment__form",
    "assignment__schedule",
    "assignment__recipient__account",
)
LIVE_VERSION = "assignment__form__questionnaire"
DEFINITION = f"{LIVE_VERSION}__definition"
PATIENT_KEY = "assignment__recipient__account__patient_key"
# Gives the subject of the link's survey.
SUBJECT = """
SELECT subject FROM survey_assignment WHERE id = coalesce(
    (SELECT assignment_id FROM survey_notice WHERE token_key = %(key)s),
    (SELECT assignment_id FROM survey_helpedlink WHERE token_key = %(key)s)
)
"""


def new_token() -> str:
    return get_random_string(TOKEN_LENGTH)


def new_notice(survey: Assignment, token: str) -> Notice:
    """Build an unsaved notice to the survey's mobile number, with the link of this token."""
    return Notice(
        assignment=survey,
        phone=survey.recipient.phone,
        token=token,
        token_key=hashes.link(token),
        expires_at=survey.task.expires_at,
    )


def url_of(token: str) -> str:
    return f"{settings.PUBLIC_URL}{reverse('questionnaire', args=[token])}"


def find(token: str, with_questions: bool = False) -> Link | None:
    """Find the link with its survey and patient, and if asked with the form's live version."""
    key = hashes.link(token)
    for model in (Notice, HelpedLink):
        if link := _query(model, with_questions).find(key=key):
            link.assignment.recipient.account.has_died = link.has_died
            if with_questions and link.questions_as_json:
                link.assignment.form.questionnaire.questions = _parsed(link.questions_as_json)
            return cast(Link, link)
    return None


@cache
def _query(model: type[Link], with_questions: bool) -> First[Any]:
    deaths = Death.objects.filter(patient_key=OuterRef(PATIENT_KEY))
    links = model.objects.filter(token_key=prepared.placeholder("key"))
    links = links.annotate(has_died=Exists(deaths))
    if not with_questions:
        return First(links, *RELATED)
    links = links.annotate(questions_as_json=Cast(DEFINITION, TextField()))
    return First(links, *RELATED, LIVE_VERSION, deferred=[DEFINITION])


@lru_cache(maxsize=32)
def _parsed(questions_as_json: str) -> Definition:
    """The text is the key, so no result is stale. Requests share it, and must not change it."""
    return Definition.model_validate(json.loads(questions_as_json))


def find_and_lock(token: str) -> Link | None:
    """Find the link, and lock its survey until the transaction ends."""
    [subjects] = prepared.run(SUBJECT, key=hashes.link(token))
    if not subjects:
        return None
    ledger.lock(subjects[0][0])
    return find(token)


def why_closed(link: Link) -> str | None:
    """Why the link takes no answers, as a code. None if it is open."""
    task = link.assignment.task
    if link.assignment.recipient.account.has_died:
        return "deceased"
    if is_revoked(link):
        return "revoked"
    if task.is_answered:
        return "answered"
    if task.status in (Task.Status.CANCELLED, Task.Status.DECEASED):
        return "cancelled"
    if task.is_expired or link.expires_at <= timezone.now():
        return "expired"
    return "early" if _is_early(link) else None


def is_revoked(link: Link) -> bool:
    """A notice's link ends as soon as the patient's mobile number changes.

    It also ends when retention wipes the number, and with it the birth date that guarded the link.
    """
    account = link.assignment.recipient.account
    if link.revoked_at or isinstance(link, HelpedLink):
        return link.revoked_at is not None
    if account.has_lagging_surveys:
        return bool((link.destination or "") != account.phone)
    return account.phone is None


def _is_early(link: Link) -> bool:
    """Whether the survey was moved to a later time after the link's notice went out.

    A helped link is never early: a member of staff has chosen to give it out.
    """
    schedule = link.assignment.schedule
    return isinstance(link, Notice) and schedule.notice_id != link.pk and schedule.is_still_to_come
