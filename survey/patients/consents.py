"""What a patient has agreed to, and taking that back.

A consent is kept in the response with which it was given. A withdrawal marks it in each of the
patient's responses, and leaves their answers as they are.
"""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.phrases import phrase
from survey.follow_up import unsent
from survey.lifecycle import events
from survey.models import Assignment, Draft, GuestAccount, Notice, Response
from survey.patients import accounts

AnsweredConsent = dict[str, Any]  # a consent's code, title and text, and the patient's answer


def is_in_force(consent: AnsweredConsent) -> bool:
    return bool(consent["agreed"]) and "withdrawn_at" not in consent


def responses_with_consents(surveys: QuerySet[Assignment]) -> QuerySet[Response]:
    """The responses, oldest first. Voided ones are left out, since they may be someone else's."""
    readable = Response.objects.filter(voided_at=None, content__isnull=False)
    return readable.filter(assignment__in=surveys.exclude(consents=[])).order_by("pk")


def current_by_code(surveys: QuerySet[Assignment]) -> dict[str, AnsweredConsent]:
    """For each code, the newest consent that is in force, or else the patient's newest answer."""
    found: dict[str, AnsweredConsent] = {}
    for response in responses_with_consents(surveys):
        for each in response.content["consents"]:
            earlier = found.get(each["code"])
            if earlier is None or is_in_force(each) or not is_in_force(earlier):
                found[each["code"]] = each
    return found


@transaction.atomic
def withdraw(
    account: GuestAccount,
    code: str,
    actor: audit.Actor,
    reason: str = "",
    only_near: Response | None = None,
) -> bool:
    """Withdraw the consent in all the patient's responses. Return False if none had it.

    `only_near` is the response at a link whose holder may be a stranger. Consents given earlier
    from another mobile number then stay, and count again if that response is voided.
    """
    surveys = accounts.surveys_of(account)
    subjects = list(surveys.values_list("subject", flat=True))
    ledger.lock_all(subjects)
    accounts.find_and_lock(account.patient_key)  # or what retention wipes meanwhile would come back
    responses = responses_with_consents(Assignment.objects.filter(subject__in=subjects))
    if only_near:
        has_this_number = Notice.objects.filter(assignment=OuterRef("assignment"), revoked_at=None)
        responses = responses.filter(Q(pk__gte=only_near.pk) | Exists(has_this_number))
    _untick(Draft.objects.filter(assignment__subject__in=subjects), code)
    changed = []
    for response in responses:
        if _mark_withdrawn(response.content["consents"], code):
            response.save(update_fields=["content"])
            changed.append(response)
    if changed:
        sentence = phrase(
            "The patient has withdrawn the consent {code}, for all her surveys.", code=code
        )
        events.queue_about(
            changed[-1].assignment, events.Outcome.CONSENT_WITHDRAWN, reason=sentence
        )
        changed_subjects = [each.assignment.subject for each in changed]
        audit.record(actor, phrase("withdraw consent"), code, reason, subjects=changed_subjects)
    return bool(changed)


def _untick(drafts: QuerySet[Draft], code: str) -> None:
    """Untick the consent in each draft, so that no later Send gives it again unnoticed."""
    for draft in drafts.select_related("assignment"):
        for position, asked in enumerate(draft.assignment.consents):
            if asked["code"] == code and draft.content.pop(f"consent{position}", None):
                if asked["required"]:
                    unsent.discard_draft(draft)
                    break
                draft.save(update_fields=["content"])


def _mark_withdrawn(consents: Iterable[AnsweredConsent], code: str) -> bool:
    in_force = [each for each in consents if each["code"] == code and is_in_force(each)]
    for each in in_force:
        each["withdrawn_at"] = timezone.localtime().isoformat(timespec="seconds")
    return bool(in_force)
