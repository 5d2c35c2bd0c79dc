"""What keeps the whole job fast: the round trips of each of its steps."""

import math
from types import SimpleNamespace

import pytest
from django.db.models.functions import Now

from inbox import worker
from inbox.outbound import breaker
from survey.models import Notice
from survey.notices import following, scheduling
from tests.support.driving import notify, round_trips, send
from tests.survey.notices.polling import in_one_wave


@pytest.fixture(autouse=True)
def _warm_and_with_time_to_spare(simulator, monkeypatch, configure):
    configure(LOOKUP_CALLS=1, RESULT_CALLS=1, NOTICE_CALLS=1, INBOX_SWEEP_SECONDS=3600)
    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: 0))
    monkeypatch.setattr(breaker, "TRUSTED_SECONDS", math.inf)
    monkeypatch.setattr(breaker, "ANSWER_NOTED_EVERY", breaker.ANSWER_NOTED_EVERY * 60)
    monkeypatch.setattr(following, "LONGEST_ROUND_SECONDS", 3600)
    in_one_wave(monkeypatch)
    new_patients(2, "warming")
    notify()
    Notice.objects.update(follow_at=None)


def new_patients(count, prefix="new"):
    for n in range(count):
        send(srvyDrawupNo=f"{prefix}-{n}", patno=f"{prefix}-{n}")


@pytest.mark.parametrize("count", [5, 20])
def test_each_step_stays_within_its_round_trips(simulator, count):
    new_patients(count)
    assert round_trips(lambda: worker.drain("registration")) == 1 + 6 * count
    assert round_trips(lambda: worker.drain("results")) == 1 + count
    assert round_trips(scheduling.queue_due_notices) == 13
    assert round_trips(lambda: worker.drain("notices")) == 1 + 6 * count

    simulator.alimtalk.delivery_seconds, calls = 1e-6, simulator.requests["alimtalk"]
    Notice.objects.exclude(follow_at=None).update(follow_at=Now())
    assert round_trips(following.follow_notices) == 8
    assert simulator.requests["alimtalk"] == calls + 1
    assert Notice.objects.filter(state="DELIVERED").count() == count
