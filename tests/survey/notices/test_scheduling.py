"""Many notices at once: queued together, in fair shares, and followed by the provider's list."""

import pytest
from django.db import connection

from inbox import ledger
from inbox.models import Message
from simulator import alimtalk
from simulator.faults import Fault
from survey.models import Assignment, Notice, hashes
from survey.notices import delivery_checks, nhn, scheduling
from survey.notices.provider import Delivery, Provider
from testbed.waiting import eventually
from tests.support.driving import codes, notify, send, work
from tests.support.racing import on_another_connection, uncommitted
from tests.survey.notices.polling import follow, in_one_wave


@pytest.fixture(autouse=True)
def _one_wave_and_time_to_spare(monkeypatch, configure):
    in_one_wave(monkeypatch)
    monkeypatch.setattr(delivery_checks, "LONGEST_ROUND_SECONDS", 60)
    configure(INBOX_SWEEP_SECONDS=120, NOTICE_DAILY_LIMIT=0)


def register(*names, **fields):
    for name in names:
        send(srvyDrawupNo=name, patno=name, patNm=name, **fields)
    work()


def queued():
    return {each.assignment.number for each in Notice.objects.filter(state="QUEUED")}


def test_the_newest_and_the_oldest_share_the_places(simulator, monkeypatch):
    monkeypatch.setattr(scheduling, "FEWEST_PLACES", 4)
    register(*"abcdefghij")
    scheduling.queue_due_notices()
    scheduling.queue_due_notices()
    assert queued() == set("abij")


def test_the_places_grow_with_what_the_workers_send(simulator, monkeypatch):
    monkeypatch.setattr(scheduling, "FEWEST_PLACES", 2)
    register(*"abcdefghij")
    notify()
    scheduling.queue_due_notices()
    assert len(queued()) == 4
    notify()
    notify()
    assert sorted(each["name"][0] for each in simulator.alimtalk.messages) == list("abcdefghij")


def test_notices_that_wait_for_a_retry_take_no_place(simulator, monkeypatch):
    monkeypatch.setattr(scheduling, "FEWEST_PLACES", 2)
    simulator.faults["alimtalk"] = Fault("code", code=-3003, times=2)
    register(*"abcd")
    notify()
    notify()
    assert len(simulator.alimtalk.messages) == 2


def test_a_row_that_cannot_be_read_holds_up_no_other(simulator):
    register(*"abc")
    broken = Assignment.objects.get(subject=hashes.subject("b")).recipient_id
    connection.cursor().execute("UPDATE survey_recipient SET phone = '' WHERE id = %s", [broken])
    scheduling.queue_due_notices()
    assert queued() == set("ac")


@pytest.mark.django_db(transaction=True)
def test_a_survey_that_is_locked_holds_up_no_other(simulator):
    register(*"abc")
    with uncommitted(lambda: ledger.lock(hashes.subject("a"))):
        queueing = on_another_connection(scheduling.queue_due_notices)
        eventually(lambda: queued() == set("bc"))
    queueing.result()
    assert queued() == set("abc")
    assert Message.objects.filter(topic="notices").count() == 3


@pytest.fixture
def wave(simulator):
    """Seven notices, of which one arrives by LMS, and one not at all."""
    simulator.alimtalk.delivery_seconds = 1000
    register(*"abcde")
    register("lms", mblNo=f"010-0000-{alimtalk.NO_KAKAOTALK}")
    register("none", mblNo=f"010-0000-{alimtalk.UNREACHABLE}")
    notify()
    simulator.requests.clear()
    return simulator


def states():
    return sorted(Notice.objects.values_list("state", flat=True))


ENDED = ["DELIVERED"] * 6 + ["FAILED"]


def test_the_list_says_of_each_what_its_own_answer_would(wave):
    follow(wave, steps=0)
    assert states() == ["ACCEPTED"] * 7
    follow(wave, steps=1)
    assert states() == ["ACCEPTED"] * 2 + ["DELIVERED"] * 5
    assert wave.requests["alimtalk"] == 2
    follow(wave)
    assert (states(), codes(wave.hospital).count("NOTICE_FAILED")) == (ENDED, 1)


def test_the_list_is_read_page_by_page(wave, monkeypatch):
    monkeypatch.setattr(nhn, "WAVE_PAGE", "3")
    follow(wave)
    assert (states(), wave.requests["alimtalk"]) == (ENDED, 3)


def test_a_notice_that_the_list_lacks_is_asked_about_by_itself(wave):
    wave.alimtalk.messages[2]["senderGroupingKey"] = None
    follow(wave)
    assert states() == ENDED


@pytest.mark.parametrize("fault", [Fault("code", code=-4000), Fault("fail")])
def test_each_notice_is_asked_about_if_the_list_fails(wave, fault):
    fault.only = "senderGroupingKey"
    wave.faults["alimtalk"] = fault
    follow(wave)
    assert (states(), wave.requests["alimtalk"]) == (ENDED, 1 + 7)


class WithoutAList(nhn.NhnAlimtalk):
    deliveries = Provider.deliveries

    def delivery(self, receipt):
        return Delivery(True, "Its own.")


def test_a_provider_without_a_list_is_asked_about_each_notice(wave, configure):
    configure(NOTICE_PROVIDER=f"{__name__}.WithoutAList")
    follow(wave)
    assert set(Notice.objects.values_list("note", flat=True)) == {"Its own."}
