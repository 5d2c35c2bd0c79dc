import json

import pytest
from django.core.management import CommandError

from inbox.models import Message
from legacy_adapter.outbound import lookups
from simulator.faults import Fault
from survey.models import Assignment
from tests.support.driving import (
    MESSAGE,
    codes,
    command,
    post,
    post_body,
    send,
    work,
    work_to_the_end,
)


@pytest.fixture(autouse=True)
def _switched(simulator, configure):
    configure(INBOX_ENABLED=False)


def test_a_message_is_handled_in_the_request_and_its_result_queued(hospital):
    assert post(msgId="M1").json() == {"id": None, "status": "COMPLETED"}
    assert Assignment.objects.count() == 1
    assert not Message.objects.filter(box="inbox").exists()
    with pytest.raises(CommandError, match="1 row"):
        command("inbox_status", "--check-drained")
    work()
    assert [(each["resultCd"], each["msgId"]) for each in hospital.results] == [
        ("REGISTERED", "M1")
    ]
    assert "handles in the request" in command("inbox_status", "--check-drained")


def test_a_business_error_is_422_and_an_outage_503_with_nothing_stored(simulator):
    refused = post(formCd="NOPE")
    assert (refused.status_code, refused.json()["detail"]) == (422, "Form NOPE is not registered")
    simulator.faults["lookups"] = Fault("fail")
    assert post(srvyNo="SV9").status_code == 503
    assert not Message.objects.exists()


def test_a_message_queues_behind_its_subjects_open_ones(hospital, configure):
    configure(INBOX_ENABLED=True)
    send()
    configure(INBOX_ENABLED=False)
    assert post(msgType="CANCEL").json()["status"] == "RECEIVED"
    work()
    assert codes(hospital) == ["REGISTERED", "CANCELLED"]


def test_a_message_queues_behind_another_that_came_during_its_lookups(configure, monkeypatch):
    look_up = lookups.look_up_terms

    def look_up_while_another_arrives(*asked):
        configure(INBOX_ENABLED=True)
        send(msgId="meanwhile")
        return look_up(*asked)

    monkeypatch.setattr(lookups, "look_up_terms", look_up_while_another_arrives)
    assert post().json()["status"] == "RECEIVED"
    assert not Assignment.objects.exists()


@pytest.mark.parametrize("first", [False, True])
def test_an_idempotency_key_holds_across_the_switch(hospital, configure, first):
    answers = []
    for enabled in (first, not first):
        configure(INBOX_ENABLED=enabled)
        answers.append(post_body(json.dumps(MESSAGE), **{"Idempotency-Key": "k"}).json())
        work()
    assert answers[0] == answers[1]
    assert codes(hospital) == ["REGISTERED"]


def test_a_message_handled_in_the_request_supersedes_a_dead_one(configure):
    configure(INBOX_ENABLED=True)
    dead = send(formCd="NOPE")
    work_to_the_end()
    configure(INBOX_ENABLED=False)
    send()
    assert Message.objects.dead().superseded().get().id == dead
