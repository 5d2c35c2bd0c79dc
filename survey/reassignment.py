"""Giving a survey that was registered for the wrong patient to the right one.

Nothing is moved from one patient to the other. The wrong patient's survey is withdrawn, with all
that hangs on it, to a subject of its own, and the right patient's is registered on the same terms.
The ledger's rows stay under the number's subject, so the hospital hears of both in order.
"""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.errors import BusinessError
from inbox.keys import keyring
from inbox.models import Box, Message, Status
from inbox.phrases import joined, phrase
from survey import events, keys, registration, responses
from survey.models import Assignment, Task
from survey.notices import holds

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
    """It changes with a message that took effect, a new notice, an answer or a voiding."""
    facts = [
        survey.subject,
        survey.task.status,
        survey.task.expires_at,
        survey.notices.count(),
        survey.responses.count(),
    ]
    return keyring.digest("survey as shown", repr(facts))


@transaction.atomic
def reassign(
    survey: Assignment, shown: str, patient: Patient, actor: audit.Actor, reason: str
) -> list[int]:
    """`shown` is a fingerprint. Returns the ids of the right patient's DEAD messages about it."""
    subject, patient_key = keys.subject(survey.number), keys.patient(patient.number)
    ledger.lock(subject)
    old = Assignment.objects.filter(pk=survey.pk, subject=subject).first()
    if old is None or fingerprint(old) != shown:
        raise Changed
    if old.patient_key == patient_key:
        raise Refused(phrase("The survey is registered for this patient already."))
    hers = Message.objects.dead().filter(box=Box.INBOX, subject=subject, owner_key=patient_key)
    dead = list(hers.order_by("id").values_list("id", flat=True))
    if dead and patient.wants_notice:
        why = phrase(
            "The hospital's own messages for her have failed ({rows}), and may send or cancel her "
            "notice. Choose no notice here and then requeue them, or dismiss them.",
            rows=audit.rows(dead),
        )
        raise Refused(why)
    _hold_back_notices(subject)

    dispatch, terms = _dispatch(old, patient), _terms(old)
    was_answered = _withdraw(old)
    try:
        outcome = registration.send(dispatch, terms)
    except BusinessError as error:
        raise Refused(phrase("{cause}.", cause=error.cause)) from None
    events.queue_about(Assignment.objects.get(subject=subject), outcome, reason=REASON)

    is_scheduled = outcome == events.Outcome.REGISTERED
    notice = phrase("a notice is scheduled") if is_scheduled else phrase("no notice")
    detail = joined("; ", [notice, phrase("a response was voided") if was_answered else ""])
    audit.record(actor, phrase("correct patient"), detail, reason, subjects=[subject, old.subject])
    return dead


def _hold_back_notices(subject: str) -> None:
    """No worker can claim a locked row. One that has claimed it may be past its last check."""
    rows = Message.objects.open().filter(topic=holds.TOPIC, subject=subject).select_for_update()
    if Status.PROCESSING in rows.values_list("status", flat=True):
        raise Refused(phrase("A notice is being sent at this moment. Try again when it has ended."))


def _dispatch(old: Assignment, patient: Patient) -> registration.Dispatch:
    dispatch = registration.Dispatch(
        survey_number=old.number,
        patient_number=patient.number,
        form_code=old.form.code,
        dispatch_id="",  # the old one names the wrong patient's dispatch
        name=patient.name,
        phone=patient.phone,
        wants_notice=patient.wants_notice,
        notice_due_at=timezone.now(),
    )
    return registration.with_time_of(old, dispatch)


def _terms(old: Assignment) -> registration.Terms:
    asked = [registration.Consent(**each) for each in old.consents]
    return registration.Terms(old.group.code, old.valid_for, asked)


def _withdraw(survey: Assignment) -> bool:
    """Frees its number. Returns whether it had a response to void."""
    was_answered = responses.void(survey)
    registration.revoke_links(survey)
    registration.close(survey, Task.Status.WITHDRAWN)
    survey.subject = f"{survey.subject}-{survey.pk}"
    survey.save(update_fields=["subject"])
    return was_answered
