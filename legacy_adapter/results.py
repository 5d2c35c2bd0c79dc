"""The outbox topic that delivers a survey's events to the hospital, or else to an operator."""

from django.conf import settings
from django.utils.translation import gettext as _

from inbox.errors import Final
from inbox.models import Box
from inbox.outbound.service import Service
from inbox.phrases import coded, phrase
from inbox.topics import Consequences, Envelope, Reference, Topic
from legacy_adapter import hospital, profile
from legacy_adapter.result_wording import CODES, WORDING, as_result
from survey import events, references
from survey.events import Event, Outcome

SERVICE = Service("results", phrase("The hospital's results endpoint"))

URGENT = coded("urgent_unreported", "An answer is URGENT, and the hospital takes no results")
# What somebody must hear of. A message that failed is DEAD itself, and so is seen already.
FOR_AN_OPERATOR = {
    Outcome.NO_NUMBER: coded(
        "no_number_unreported",
        "A patient has no usable mobile number, and the hospital takes no results",
    ),
    Outcome.NOTICE_FAILED: coded(
        "failed_notice_unreported",
        "A notice did not reach its patient, and the hospital takes no results",
    ),
}


def deliver(envelope: Envelope) -> None:
    event = Event.model_validate_json(envelope.payload)
    if profile.current().results is None:
        if cause := URGENT if event.urgent else FOR_AN_OPERATOR.get(event.outcome):
            raise Final(cause(), phrase("Tell it, then dismiss this."))
        return
    result = as_result(event)
    if _is_wanted(result["resultCd"]):
        # Safe to repeat: the hospital knows it again by its id.
        SERVICE.call("report", envelope.subject, lambda: hospital.client().report(result))


def _is_wanted(code: str) -> bool:
    has_its_own_setting = code == "NOTICE_DELIVERED"  # without which it is never queued
    return has_its_own_setting or code in map(str.upper, settings.ENV.RESULT_CODES or CODES)


def _describe(reference: Reference) -> str:
    code = WORDING[Outcome(reference["outcome"])][0]
    if profile.current().results is None:
        return _("Result {code} (the hospital takes none)").format(code=code)
    if not _is_wanted(code):
        return _("Result {code} (left out by RESULT_CODES)").format(code=code)
    return _("Result {code}").format(code=code)


TOPIC = Topic(
    events.TOPIC,
    phrase("Results to the hospital"),
    Box.OUTBOX,
    deliver,
    _describe,
    slots=lambda env: env.RESULT_SLOTS,
    calls=lambda env: env.limit_on_calls("RESULT_CALLS", "RESULT_SLOTS", hospital.is_delicate(env)),
    identify=references.identify,
    can_be_superseded=False,  # no later result says what an undelivered one would have
    consequences=Consequences(
        of_requeueing=phrase("Each result is delivered under its first id and time."),
        of_running_late=phrase(
            "Some results will reach the hospital after a later one of their survey. "
            "Deliver them all the same: one may be a patient's urgent answer."
        ),
        of_giving_up=phrase(
            "The hospital does not get a result unless you requeue it. If one is "
            "ANSWERED, it may be urgent: see that the hospital hears of it another way."
        ),
        of_dismissing=phrase(
            "The hospital will never get these results. If one is ANSWERED, it may be "
            "urgent: see that the hospital hears of it another way."
        ),
    ),
)
