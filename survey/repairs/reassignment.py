"""Giving a survey that was registered for the wrong patient to the right one.

Nothing is moved from one patient to the other. The wrong patient's survey is withdrawn, with all
that hangs on it, to a subject of its own, and the right patient's is registered on the same terms.
The ledger's rows stay under the number's subject, so the hospital hears of both in order.
"""

from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.errors import BusinessError
from inbox.keys import keyring
from inbox.models import Box, Message, Status
from inbox.phrases import joined, phrase
from survey import registration, responses
from survey.lifecycle import closing, events, orders
from survey.models import Assignment, GuestAccount, Task, hashes
from survey.notices import holds
from survey.patients import accounts, identity, wrong_numbers
from survey.plans import enrolments
from survey.review import missed

REASON = phrase("An operator corrected the survey's patient.")


class Changed(Exception):
    """The survey is not as it was shown."""


class Refused(Exception):
    """The argument says why, in an operator's words."""


@dataclass(frozen=True)
class Patient:
    number: str
    name: str
    phone: str  # in E.164 form, or blank
    wants_notice: bool


def withdrawn_from(subject: str) -> QuerySet[Assignment]:
    """The surveys that had this subject's number before, oldest first."""
    return Assignment.objects.filter(subject__startswith=f"{subject}-").order_by("pk")


def fingerprint(survey: Assignment) -> str:
    """A hash that changes with a message that took effect, a notice, an answer or a voiding."""
    facts = [
        (
            each.subject,
            each.task.status,
            each.task.expires_at,
            each.notices.count(),
            each.responses.count(),
        )
        for each in orders.find(survey.subject)
    ]
    return keyring.digest("survey as shown", repr(facts))


@transaction.atomic
def reassign(
    survey: Assignment, shown: str, patient: Patient, actor: audit.Actor, reason: str
) -> list[int]:
    """Give the survey to `patient`, unless its fingerprint differs from `shown`.

    Return the ids of that patient's DEAD messages about the survey.
    """
    subject, patient_key = hashes.subject(survey.number), identity.key_of(patient.number)
    ledger.lock(subject)
    old = Assignment.objects.filter(pk=survey.pk, subject=subject).first()
    if old is None or fingerprint(old) != shown:
        raise Changed
    if old.patient_key == patient_key:
        raise Refused(phrase("The survey is registered for this patient already."))
    dead_messages = Message.objects.dead().filter(
        box=Box.INBOX, subject=subject, owner_key__in=identity.all_keys(patient_key)
    )
    dead = list(dead_messages.order_by("id").values_list("id", flat=True))
    if dead and patient.wants_notice:
        why = phrase(
            "The hospital's own messages for her have failed ({rows}), and may send or cancel her "
            "notice. Choose no notice here and then requeue them, or dismiss them.",
            rows=audit.describe_rows(dead),
        )
        raise Refused(why)
    _hold_back_notices(subject)
    identity.lock_for_change()  # two accounts are about to be locked

    dispatch, terms = _dispatch_for(old, patient), registration.terms_of(old)
    was_answered = _withdraw(old)
    dispatch = replace(dispatch, birth_date=_disown_details(old, patient))
    try:
        outcome = registration.send(dispatch, terms)
    except BusinessError as error:
        raise Refused(phrase("{cause}.", cause=error.cause)) from None
    events.queue_about(orders.find(subject)[0], outcome, timepoint="", reason=REASON)

    is_scheduled = outcome == events.Outcome.REGISTERED
    notice = phrase("a notice is scheduled") if is_scheduled else phrase("no notice")
    detail = joined("; ", [notice, phrase("a response was voided") if was_answered else ""])
    audit.record(actor, phrase("correct patient"), detail, reason, subjects=[subject, old.subject])
    return dead


def _hold_back_notices(subject: str) -> None:
    """Lock the survey's outbox rows against claims. A claimed row may be past its last check."""
    rows = Message.objects.open().filter(topic=holds.TOPIC, subject=subject).select_for_update()
    if Status.PROCESSING in rows.values_list("status", flat=True):
        raise Refused(phrase("A notice is being sent at this moment. Try again when it has ended."))


def _dispatch_for(old: Assignment, patient: Patient) -> registration.Dispatch:
    dispatch = registration.Dispatch(
        survey_number=old.number,
        patient_number=patient.number,
        form_code=old.ordered_code,
        dispatch_id="",  # the old one names the wrong patient's dispatch
        name=patient.name,
        phone=patient.phone,
        wants_notice=patient.wants_notice,
        notice_due_at=timezone.now(),
        survey_code=old.survey_code,
    )
    return registration.with_time_of(old, dispatch)


def _withdraw(survey: Assignment) -> bool:
    """Withdraw the survey's order, which frees its number. Return whether a response was voided."""
    was_answered = False
    for each in orders.find(survey.subject):
        closing.close(each, Task.Status.WITHDRAWN)  # first, so that voiding does not reopen it
        was_answered |= responses.void(each)
        closing.revoke_links(each)
        each.concerns.all().delete()
        missed.withdraw_reviews(each)
    if survey.enrolment:
        enrolments.end(survey.enrolment)
    order = Assignment.objects.filter(subject=survey.subject)
    survey.subject = f"{survey.subject}-{survey.pk}"
    order.update(subject=survey.subject)
    return was_answered


def _disown_details(withdrawn: Assignment, right_patient: Patient) -> str:
    """Take from the wrong patient the right patient's details, if they came with the survey.

    Return the birth date that came with them, or a blank.
    """
    account = accounts.find_and_lock(withdrawn.patient_key)
    if account is None:
        return ""
    has_same_phone = bool(right_patient.phone) and account.phone == right_patient.phone
    birth_date = ""
    # A name alone proves nothing, since patients share names. Nor does a phone: spouses share one.
    if has_same_phone and account.name in (None, right_patient.name):
        account.name = None
        if account.birth_date_at == account.phone_at:
            birth_date, account.birth_date = account.birth_date or "", None
        account.save(update_fields=["name", "birth_date"])
    other = accounts.surveys_of(account).exclude(task__status=Task.Status.WITHDRAWN).last()
    if other is None:
        accounts.wipe_details(GuestAccount.objects.filter(pk=account.pk))
    elif has_same_phone:
        wrong_numbers.block(account, other)
    return birth_date
