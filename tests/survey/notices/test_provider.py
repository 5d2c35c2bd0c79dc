import json

import pytest
from django.utils import timezone

from inbox import ledger
from inbox.models import Message
from inbox.sweep import sweep
from simulator import alimtalk
from simulator.faults import Fault
from survey.models import Notice
from survey.notices import following, scheduling, sending
from survey.notices.nhn import NhnAlimtalk
from tests.support.driving import (
    codes,
    command,
    expire_leases,
    notify,
    send,
    skip_waits,
    work,
    work_to_the_end,
)


def follow(simulator, steps=10):
    """Let the provider's time pass, and ask it."""
    for message in simulator.alimtalk.messages:
        message["at"] -= steps * simulator.alimtalk.delivery_seconds
    Notice.objects.exclude(follow_at=None).update(follow_at=timezone.now())
    following.follow_notices()
    work()
    return Notice.objects.latest("queued_at")


def refusal(code, status=200):
    header = {"resultCode": code, "resultMessage": "", "isSuccessful": False}
    return Fault("fail", status=status, body=json.dumps({"header": header}))


@pytest.mark.parametrize("key_seconds", [600, 0])
def test_a_lost_answer_is_looked_up_rather_than_sent_again(simulator, key_seconds):
    simulator.alimtalk.key_seconds = key_seconds
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send()
    notify()
    work_to_the_end()
    [sent] = simulator.alimtalk.messages
    assert (Notice.objects.get().state, Notice.objects.get().receipt) == (
        "ACCEPTED",
        sent["requestId"],
    )


def test_a_crash_after_sending_does_not_send_again(simulator):
    simulator.alimtalk.key_seconds = 0
    send()
    work()
    scheduling.queue_due_notices()
    sending.handle(ledger.claim("notices").envelope())  # and the worker dies here
    expire_leases()
    sweep()
    work()
    assert (len(simulator.alimtalk.messages), Notice.objects.get().state) == (1, "ACCEPTED")


def test_a_repeat_that_the_provider_rejects_waits_until_it_is_listed(simulator):
    simulator.alimtalk.listing_seconds = 600
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send()
    notify()
    work_to_the_end()
    assert (Message.objects.get(topic="notices").attempts, Notice.objects.get().state) == (
        0,
        "QUEUED",
    )
    simulator.alimtalk.listing_seconds = 0
    skip_waits()
    work()
    assert (len(simulator.alimtalk.messages), Notice.objects.get().state) == (1, "ACCEPTED")


@pytest.mark.parametrize(
    "fault", [refusal(-9999), refusal(-9999, 500), Fault("fail"), Fault("html")]
)
def test_a_vendor_fault_is_an_outage(simulator, configure, fault):
    configure(HTTP_TRIES=1)
    simulator.faults["alimtalk"] = fault
    send()
    notify()
    work_to_the_end()
    assert Message.objects.open().get().attempts == 0
    simulator.faults["alimtalk"] = Fault()
    work_to_the_end()
    assert len(simulator.alimtalk.messages) == 1


def test_a_bad_number_is_final_and_the_hospital_hears_of_it(simulator):
    send(mblNo=f"010-0000-{alimtalk.INVALID_NUMBER}", msgId="M1")
    notify()
    failed = simulator.hospital.results[1]
    assert (failed["resultCd"], failed["resultYn"], failed["msgId"]) == ("NOTICE_FAILED", "N", "M1")
    assert simulator.requests["alimtalk"] == 1
    assert set(Message.objects.values_list("status", flat=True)) == {"COMPLETED"}


@pytest.mark.parametrize("setting", ["ALIMTALK_SECRET_KEY", "ALIMTALK_TEMPLATE_CODE"])
def test_a_bad_key_or_template_is_an_operators_to_mend(simulator, configure, settings, setting):
    right = settings.ENV
    configure(**{setting: "wrong"})
    send()
    notify()
    work_to_the_end()
    assert setting in Message.objects.dead().get().cause
    assert codes(simulator.hospital) == ["REGISTERED", "NOTICE_FAILED"]
    settings.ENV = right
    command("inbox_requeue", "--all-dead")
    work()
    assert (len(simulator.alimtalk.messages), Notice.objects.get().state) == (1, "ACCEPTED")


def test_the_body_decides_whatever_the_status(simulator):
    simulator.faults["alimtalk"] = refusal(-1001, status=401)
    send()
    notify()
    assert "ALIMTALK_SECRET_KEY" in Message.objects.get(status="FAILED").cause


@pytest.mark.parametrize(
    ("ending", "fallback", "state", "note"),
    [
        ("1234", True, "DELIVERED", "Delivered by AlimTalk."),
        (alimtalk.NO_KAKAOTALK, True, "DELIVERED", "delivered by LMS"),
        (alimtalk.UNREACHABLE, True, "FAILED", "and so did LMS"),
        (alimtalk.NO_KAKAOTALK, False, "FAILED", "no LMS was sent"),
    ],
)
def test_accepted_is_not_delivered(simulator, configure, viewer, ending, fallback, state, note):
    configure(ALIMTALK_LMS_FALLBACK=fallback)
    simulator.alimtalk.delivery_seconds = 1000
    message = send(mblNo=f"010-0000-{ending}")
    notify()
    assert follow(simulator, steps=0).state == "ACCEPTED"
    if fallback and ending != "1234":
        assert follow(simulator, steps=1).state == "ACCEPTED"  # the LMS is on its way
    follow(simulator)
    assert follow(simulator).state == state
    assert codes(simulator.hospital).count("NOTICE_FAILED") == (state == "FAILED")
    assert note in viewer.get(f"/admin/inbox/inboxmessage/{message}/change/", follow=True).text


def test_the_failure_of_a_replaced_notice_is_no_news(simulator):
    send(mblNo=f"010-0000-{alimtalk.UNREACHABLE}")
    notify()
    send()
    notify()
    assert follow(simulator).state == "DELIVERED"
    assert codes(simulator.hospital) == ["REGISTERED", "RESENT"]


def test_a_cancel_that_completes_during_the_look_up_still_stops_the_notice(simulator, monkeypatch):
    def find_while_cancelled(*args):
        send(msgType="CANCEL")
        work("registration")

    simulator.faults["alimtalk"] = Fault("fail", times=1)
    send()
    notify()
    monkeypatch.setattr(NhnAlimtalk, "find", find_while_cancelled)
    work_to_the_end()
    assert (simulator.alimtalk.messages, Notice.objects.get().state) == ([], "DROPPED")


@pytest.mark.parametrize(
    ("later", "link"),
    [
        ({"msgType": "SUBMIT"}, ""),
        ({"msgType": "CANCEL"}, ""),
        ({"sendYn": "N"}, ""),
        ({"mblNo": "unknown"}, " Its link is revoked."),
    ],
)
def test_the_timeline_still_tells_of_a_notice_when_no_other_is_to_come(
    simulator, viewer, later, link
):
    message = send()
    notify()
    follow(simulator)
    send(**later)
    work()
    page = viewer.get(f"/admin/inbox/inboxmessage/{message}/change/", follow=True).text
    assert f"<dd>Delivered. Delivered by AlimTalk.{link} No other is scheduled.</dd>" in page
