import math

import pytest
from django.db import OperationalError

from inbox import ledger, worker
from inbox.errors import BusinessError, Outage
from inbox.models import Message
from tests.support.driving import row, work, work_to_the_end


def test_a_message_completes_once_with_a_history_row(feed):
    message = feed.add("a", "first")
    work()
    work()
    assert feed.applied == ["first"]
    assert row(message).status == "COMPLETED"
    assert [attempt.outcome for attempt in row(message).history.all()] == ["COMPLETED"]


@pytest.mark.parametrize("text", ["a\0b", "\ud800", "x" * 2**20], ids=["NUL", "surrogate", "1 MB"])
@pytest.mark.parametrize("kind", [BusinessError, ValueError])
def test_any_error_text_is_recorded(feed, kind, text):
    feed.errors["x"] = kind(text)
    message = feed.add("a", "x")
    work()
    assert (row(message).status, row(message).attempts) == ("FAILED", 1)
    attempt = row(message).history.get()
    assert 0 < len(attempt.quoted or attempt.cause) <= 2000


def test_the_sender_hears_a_fixed_text_for_a_system_error(feed):
    feed.errors["x"] = KeyError("a patient's name")
    message = feed.add("a", "x")
    work_to_the_end()
    assert feed.died == [("x", "A system error kept the message from being processed.")]
    assert row(message).cause == "Unexpected KeyError"


@pytest.mark.parametrize("error", [Outage("Away"), OperationalError()])
def test_an_outage_uses_no_attempt_and_leaves_one_history_row(feed, error):
    feed.errors["x"] = error
    message = feed.add("a", "x")
    work_to_the_end()
    work_to_the_end()
    assert (row(message).status, row(message).attempts) == ("RECEIVED", 0)
    assert [attempt.outcome for attempt in row(message).history.all()] == ["OUTAGE"]


def test_an_effect_that_fails_takes_the_next_claim_back_with_it(feed):
    class Refusing(list):
        def append(self, payload):
            if payload == "bad":
                raise BusinessError("No")
            super().append(payload)

    feed.applied = Refusing()
    feed.add("a", "bad")
    feed.add("b", "good")
    next_claim = worker.attempt(ledger.claim("toy"), go_on_until=math.inf)
    worker.attempt(next_claim)
    assert feed.applied == ["good"]
    assert sorted(Message.objects.values_list("status", flat=True)) == ["COMPLETED", "FAILED"]
