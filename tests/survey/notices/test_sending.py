import json

import pytest

from inbox import ledger
from inbox.models import Message
from inbox.sweep import sweep
from simulator import alimtalk
from simulator.faults import Fault
from survey.models import Notice
from survey.notices import scheduling, sending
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


def test_a_success_without_a_receipt_is_not_taken_for_one(simulator):
    header = {"resultCode": 0, "resultMessage": "", "isSuccessful": True}
    simulator.faults["alimtalk"] = Fault("fail", status=200, body=json.dumps({"header": header}))
    send()
    notify()
    work_to_the_end()
    assert (Notice.objects.get().state, Message.objects.open().get().attempts) == ("QUEUED", 0)
    assert codes(simulator.hospital) == ["REGISTERED"]
