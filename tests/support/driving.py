"""Driving the product inside the test's own process, one step at a time."""

import io
import json
import re
from datetime import timedelta

from django.core.management import call_command
from django.db import connection
from django.db.models import F
from django.test import Client
from django.utils import timezone
from prometheus_client import generate_latest

from config.environment import DailyHours
from inbox import ledger, worker
from inbox.alerts.worker import HEARTBEAT, Rounds
from inbox.models import Breaker, Heartbeat, Message
from inbox.monitoring.prometheus import PREFIX, Exposition
from inbox.topics import TOPICS
from survey.models import FollowUp, FollowUpAlert, hashes
from survey.notices import scheduling
from testbed.stack import INTAKE, KEY, READ_KEY
from testbed.waiting import eventually

NAME, PATIENT, PHONE = "홍길동", "00012345", "010-0000-1234"
MESSAGE = {
    "srvyDrawupNo": "S-1",
    "patno": PATIENT,
    "formCd": "PAIN01",
    "patNm": NAME,
    "mblNo": PHONE,
}
AUTHORIZED = {"Authorization": f"Bearer {KEY}"}
READER = {"Authorization": f"Bearer {READ_KEY}"}


def post_body(body, content_type="application/json", **headers):
    return Client().generic("POST", INTAKE, body, content_type, headers=AUTHORIZED | headers)


def post(**fields):
    return post_body(json.dumps(MESSAGE | fields).encode())


def send(**fields):
    """Post a message that must be accepted, and return its id."""
    response = post(**fields)
    assert response.status_code == 200, response.json()
    return response.json()["id"]


def status_of(message_id):
    return Client().get(f"/api/legacy/messages/{message_id}", headers=AUTHORIZED).json()


def work(*topics):
    """Handle every message that is due."""
    while any(_attempt_one(topic) for topic in topics or TOPICS):
        pass


def _attempt_one(topic):
    if claim := ledger.claim(topic):
        worker.attempt(claim)
    return claim


def notify():
    """Register, queue the notices that are due, and send them."""
    work()
    scheduling.queue_due_notices()
    work()


def alert_round():
    """Run one round of the urgent worker, and wait for the calls that it begins."""
    rounds = Rounds()
    assert rounds.do_one()
    eventually(lambda: rounds.sender.tend() or not rounds.sender.is_busy, "the channels")


def beat():
    """Give the urgent worker a heartbeat that lasts however long the test takes."""
    Heartbeat(HEARTBEAT, at=timezone.now() + timedelta(hours=1)).save()


def metrics():
    """Each sample's value, by its name and labels without the prefix."""
    lines = generate_latest(Exposition()).decode().splitlines()
    samples = (line.rpartition(" ") for line in lines if not line.startswith("#"))
    return {name.removeprefix(PREFIX): float(value) for name, _, value in samples}


def alerts_after(**how_long):
    """Run an alert round, as if that much time had passed for every follow-up and its alerts."""
    age(FollowUp.objects.all(), "opened_at", "taken_at", "alerted_at", **how_long)
    columns = ("due_at", "held_until", "trying_since", "sent_at")
    age(FollowUpAlert.objects.all(), *columns, **how_long)
    alert_round()


def skip_waits():
    """Make every waiting message due. Each gets its own time, so the oldest is claimed first."""
    waiting = Message.objects.current().filter(parked_for="")
    for message_id in waiting.order_by("id").values_list("id", flat=True):
        waiting.filter(id=message_id).update(due_at=timezone.now())


def end_open_periods():
    Breaker.objects.exclude(opened_at=None).update(next_trials_at=timezone.now())


def expire_leases():
    Message.objects.filter(status="PROCESSING").update(lease_until=F("claimed_at"))


def work_to_the_end():
    """Use up every attempt."""
    for _ in range(5):
        skip_waits()
        work()


def age(rows, *columns, **how_long):
    rows.update(**{column: F(column) - timedelta(**how_long) for column in columns})


def timeline(number="S-1"):
    return f"/admin/timeline/{hashes.subject(number)}/"


def row(message_id):
    return Message.objects.get(id=message_id)


def codes(hospital):
    return [result["resultCd"] for result in hospital.results]


def quiet_hours_around_now():
    now = timezone.localtime()
    return DailyHours(*((now + timedelta(hours=hours)).time() for hours in (-1, 1)))


def command(*arguments):
    output = io.StringIO()
    call_command(*map(str, arguments), stdout=output)
    return output.getvalue()


def round_trips(action):
    """Count the action's statements. Django's own query log misses those of our own cursors."""
    statements = []

    def note(execute, statement, *rest):
        statements.append(statement)
        return execute(statement, *rest)

    with connection.execute_wrapper(note):
        action()
    return sum(not re.match("(RELEASE )?SAVEPOINT|PREPARE", each) for each in statements)
