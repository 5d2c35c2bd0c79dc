"""The outbox topic that words a survey's events for the hospital, and delivers them."""

from typing import Any

from django.conf import settings
from django.utils import timezone

from inbox.models import Box
from inbox.outbound.service import Service
from inbox.topics import Consequences, Envelope, Reference, Topic
from legacy_adapter import hospital
from legacy_adapter.formats.json_body import their_name
from survey import events, references
from survey.events import Event, Outcome

SERVICE = Service("results", "The hospital's results endpoint")

# resultCd, resultYn, and what the reason starts with
WORDING = {
    Outcome.REGISTERED: ("REGISTERED", "Y", ""),
    Outcome.RESENT: ("RESENT", "Y", ""),
    Outcome.NOTICE_NOT_WANTED: ("NOTICE_SKIPPED", "N", "No notice is sent: {sendYn} is N."),
    Outcome.NO_NUMBER: ("NOTICE_SKIPPED", "N", "No notice is sent: there is no usable {mblNo}."),
    Outcome.ALREADY_ANSWERED: ("ALREADY_SUBMITTED", "N", "The survey is already answered."),
    Outcome.SUBMITTED: ("SUBMITTED", "Y", ""),
    Outcome.CANCELLED: ("CANCELLED", "Y", ""),
    Outcome.FAILED: ("FAILED", "N", ""),
    Outcome.NOTICE_FAILED: ("NOTICE_FAILED", "N", ""),
    Outcome.NOTICE_DELIVERED: ("NOTICE_DELIVERED", "Y", "The failed notice has now arrived."),
    Outcome.ANSWERED: ("ANSWERED", "Y", ""),
    Outcome.ANSWER_VOIDED: ("ANSWER_VOIDED", "N", "An operator voided the response."),
}
CODES = {code for code, _, _ in WORDING.values()}


def as_result(event: Event) -> dict[str, Any]:
    code, yes_or_no, opening = WORDING[event.outcome]
    opening = opening.format(sendYn=their_name("sendYn"), mblNo=their_name("mblNo"))
    return {
        "resultId": str(event.id),
        "srvyDrawupNo": event.survey_number,
        "msgId": event.dispatch_id or None,
        "resultYn": yes_or_no,
        "resultCd": code,
        "reason": f"{opening} {event.reason}".strip(),
        "occurredAt": timezone.localtime(event.occurred_at).isoformat(timespec="milliseconds"),
        **event.model_dump(include={"urgent", "score"}, exclude_none=True),
    }


def deliver(envelope: Envelope) -> None:
    result = as_result(Event.model_validate_json(envelope.payload))
    if _is_wanted(result["resultCd"]):
        # Safe to repeat: the hospital knows it again by its id.
        SERVICE.call("report", envelope.subject, lambda: hospital.client().report(result))


def _is_wanted(code: str) -> bool:
    has_its_own_setting = code == "NOTICE_DELIVERED"  # without which it is never queued
    return has_its_own_setting or code in map(str.upper, settings.ENV.RESULT_CODES or CODES)


def _describe(reference: Reference) -> str:
    code, _, _ = WORDING[Outcome(reference["outcome"])]
    return f"Result {code}" if _is_wanted(code) else f"Result {code} (left out by RESULT_CODES)"


TOPIC = Topic(
    events.TOPIC,
    "Results to the hospital",
    Box.OUTBOX,
    deliver,
    _describe,
    slots=lambda env: env.RESULT_SLOTS,
    identify=references.identify,
    can_be_superseded=False,  # no later result says what an undelivered one would have
    consequences=Consequences(
        of_requeueing="Each result is delivered under its first id and time.",
        of_running_late="Some results will reach the hospital after a later one of their survey. "
        "Deliver them all the same: one may be a patient's urgent answer.",
        of_giving_up="The hospital does not get a result unless you requeue it. If one is "
        "ANSWERED, it may be urgent: see that the hospital hears of it another way.",
        of_dismissing="The hospital will never get these results. If one is ANSWERED, it may be "
        "urgent: see that the hospital hears of it another way.",
    ),
)
