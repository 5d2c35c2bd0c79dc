"""A script that uses each name of the table "The public modules"."""

from dataclasses import replace
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from inbox import intake, ledger, requeue, retention, sweep, topics, worker
from inbox.errors import BusinessError
from inbox.models import Box, Message
from survey import registration, responses
from survey.models import Assignment


@transaction.atomic
def register_cancel_and_submit():
    """What each step came to, and the survey's newest dispatch id under both of its names."""
    dispatch = registration.Dispatch(
        survey_number="SCRIPTED",
        patient_number="1",
        form_code="PAIN01",
        dispatch_id="M-1",
        name="",
        phone="+821000001234",
        wants_notice=True,
        notice_due_at=timezone.now(),
    )
    terms = registration.Terms(group_code="ONC", valid_for=timedelta(days=1), consents=[])
    outcomes = [registration.send(dispatch, terms=terms)]
    ledger.lock(Assignment.objects.latest("pk").subject)
    outcomes.append(registration.cancel(replace(dispatch, dispatch_id="M-2")))
    outcomes.append(registration.submit(replace(dispatch, dispatch_id="M-3")))
    survey = Assignment.objects.latest("pk")
    return outcomes, (survey.newest_reference, survey.newest_dispatch_id)


def read_and_void(survey_number):
    """The response as FHIR, before and after."""
    before = responses.as_fhir(survey_number)
    [survey] = (each for each in Assignment.objects.all() if each.number == survey_number)
    responses.void(survey)
    return before, responses.as_fhir(survey_number)


def run_a_feed():
    """What the feed's topic heard, in order."""
    heard = []

    def handle(envelope):
        if not heard:
            raise BusinessError("Not yet")
        return lambda: heard.append(f"{envelope.reference['from']}: {envelope.payload.decode()}")

    def on_dead(envelope, reason):
        heard.append(f"died: {reason}")

    def note(text):
        return topics.Envelope("scripted", "a", text.encode(), reference={"from": "ward 7"})

    topics.register(topics.Topic("scripted", "Scripted", Box.INBOX, handle, str, on_dead))
    receipts = [intake.accept(note("one"), idempotency_key="k") for _ in range(2)]
    while claim := ledger.claim("scripted"):
        worker.attempt(claim)
        ledger.make_due("scripted", claim.id)
    intake.accept_all([intake.Offer(note("two")), intake.Offer(note("three"))])
    list(requeue.requeue(Message.objects.filter(id=receipts[0].id), include_superseded=False))
    sweep.sweep()
    for _ in range(3):  # a call may end before the queue is empty
        worker.drain("scripted")
    return heard


def purge():
    return retention.purge()
