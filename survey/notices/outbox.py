"""A notice's row in the outbox."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from inbox import ledger
from inbox.telemetry import tracing
from inbox.topics import Envelope, Reference
from survey.lifecycle import references
from survey.models import Notice
from survey.notices import holds

# What queueing reads of a notice's survey.
RELATED = ("assignment__task", "assignment__form", "assignment__recipient__account")


def add(notices: Iterable[Notice]) -> None:
    ledger.add_all([_envelope(notice) for notice in notices])


def _envelope(notice: Notice) -> Envelope:
    survey = notice.assignment
    reference = references.for_survey(survey.number, notice=str(notice.id))
    if notice.reminds_of:
        reference["reminds_of"] = str(notice.reminds_of)
    with tracing.span("queue notice", survey.trace_context):
        trace = tracing.traceparent()
    return Envelope(holds.TOPIC, survey.subject, b"", reference, survey.patient_key, trace=trace)


def describe(reference: Reference) -> str:
    is_reminder = "reminds_of" in reference
    return _("Reminder to the patient") if is_reminder else _("Notice to the patient")
