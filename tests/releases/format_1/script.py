"""A script that uses the functions of release 1.0.0, by their keywords. Never adapt it."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from inbox import intake, ledger, requeue, topics, worker
from inbox.errors import BusinessError
from inbox.models import Box, Message
from survey import registration
from survey.models import Assignment

EXPECTED = {
    "outcomes": ["registered", "cancelled"],
    "references": ["M-1", "M-2", "M-2"],
    "feed": ["died: Not yet", "ward 7: hello"],
}


def run():
    return {**register_and_cancel(), "feed": run_a_feed()}


@transaction.atomic
def register_and_cancel():
    dispatch = registration.Dispatch(
        survey_number="SCRIPTED",
        patient_number="1",
        form_code="PAIN01",
        reference="M-1",
        name="",
        phone="+821000001234",
        wants_notice=True,
        notice_due_at=timezone.now(),
    )
    terms = registration.Terms(group_code="ONC", valid_for=timedelta(days=1), consents=[])
    outcomes = [registration.send(dispatch, terms=terms)]
    outcomes.append(registration.cancel(replace(dispatch, reference="M-2")))
    references = [dispatch.reference, Assignment.objects.latest("pk").newest_reference]
    references.append(Assignment.objects.values_list("newest_reference", flat=True).latest("pk"))
    return {"outcomes": outcomes, "references": references}


def run_a_feed():
    heard = []

    def handle(envelope):
        if not heard:
            raise BusinessError("Not yet")
        return lambda: heard.append(f"{envelope.reference['from']}: {envelope.payload.decode()}")

    def on_dead(envelope, reason):
        heard.append(f"died: {reason}")

    topics.register(topics.Topic("scripted", "Scripted", Box.INBOX, handle, str, on_dead))
    try:
        envelope = topics.Envelope("scripted", "a", b"hello", reference={"from": "ward 7"})
        receipt = intake.accept(envelope, idempotency_key="k")
        while claim := ledger.claim("scripted"):
            worker.attempt(claim)
            ledger.make_due("scripted", receipt.id)
        list(requeue.requeue(Message.objects.filter(id=receipt.id), include_superseded=False))
        worker.drain("scripted")
    finally:
        del topics.TOPICS["scripted"]
    return heard
