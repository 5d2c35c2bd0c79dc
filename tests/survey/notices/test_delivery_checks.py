from dataclasses import replace

import pytest

from simulator import alimtalk
from simulator.faults import Fault
from survey.models import Notice
from survey.notices import delivery_checks
from survey.notices.nhn import NhnAlimtalk
from tests.support.driving import age, codes, notify, send
from tests.survey.notices.polling import follow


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


def test_a_provider_that_is_away_is_asked_again_later(simulator):
    send()
    notify()
    simulator.faults["alimtalk"] = Fault("fail", times=1)
    assert [follow(simulator).state for _ in range(2)] == ["ACCEPTED", "DELIVERED"]


def test_after_three_days_without_news_it_is_neither_delivered_nor_failed(simulator):
    simulator.alimtalk.delivery_seconds = 1000
    send()
    notify()
    age(Notice.objects.all(), "accepted_at", days=3, minutes=1)
    notice = follow(simulator, steps=0)
    assert (notice.state, notice.follow_at) == ("ACCEPTED", None)
    assert notice.note == "The provider never said how it ended."
    assert codes(simulator.hospital) == ["REGISTERED"]


@pytest.mark.parametrize(("ending", "fallback"), [("1234", False), (alimtalk.UNREACHABLE, True)])
def test_an_unconfirmed_notice_is_neither_delivered_nor_failed(
    simulator, configure, ending, fallback
):
    configure(ALIMTALK_LMS_FALLBACK=fallback)
    simulator.faults["alimtalk"] = Fault("code", code=3005)
    send(mblNo=f"010-0000-{ending}")
    notify()
    notice = follow(simulator)
    assert (notice.state, notice.ended_at) == ("ACCEPTED", None)
    assert "unconfirmed (3005)" in notice.note
    age(Notice.objects.all(), "accepted_at", days=3, minutes=1)
    ended = follow(simulator)
    assert (ended.state, ended.note, ended.follow_at) == ("ACCEPTED", notice.note, None)
    assert codes(simulator.hospital) == ["REGISTERED"]


def test_an_unconfirmed_notice_is_delivered_once_its_lms_is(simulator):
    simulator.faults["alimtalk"] = Fault("code", code=3005)
    send()
    notify()
    assert follow(simulator).note == "AlimTalk is unconfirmed (3005); delivered by LMS."


@pytest.mark.parametrize(
    "fault", [Fault("code", code=-1016), Fault("code", code=-1001), Fault("fail", status=404)]
)
def test_a_refused_poll_holds_up_no_other_and_is_given_up(simulator, configure, monkeypatch, fault):
    monkeypatch.setattr(delivery_checks, "LONGEST_ROUND_SECONDS", 60)
    configure(INBOX_SWEEP_SECONDS=120)
    for number in ("S-1", "S-2", "S-3"):
        send(srvyDrawupNo=number)
    notify()
    simulator.faults["alimtalk"] = replace(fault, times=1)
    follow(simulator)
    assert Notice.objects.filter(state="DELIVERED").count() == 2

    simulator.faults["alimtalk"] = fault
    age(Notice.objects.all(), "accepted_at", days=3, minutes=1)
    follow(simulator)
    refused = Notice.objects.get(state="ACCEPTED")
    assert refused.follow_at is None
    assert refused.note.startswith("Whether it arrived is unknown. The notice provider refused")
    assert codes(simulator.hospital) == ["REGISTERED"] * 3


def test_a_providers_bug_is_given_up_without_its_words(simulator, monkeypatch):
    send()
    notify()
    monkeypatch.setattr(NhnAlimtalk, "delivery", lambda *_: {}["a patient's name"])
    age(Notice.objects.all(), "accepted_at", days=3, minutes=1)
    notice = follow(simulator)
    assert notice.note == "Whether it arrived is unknown. Unexpected KeyError."
    assert notice.follow_at is None


@pytest.mark.parametrize(("days", "is_followed"), [(4, True), (31, False)])
def test_an_outage_is_waited_out_for_a_month(simulator, days, is_followed):
    send()
    notify()
    simulator.faults["alimtalk"] = Fault("fail")
    age(Notice.objects.all(), "accepted_at", days=days)
    notice = follow(simulator)
    assert (notice.state, notice.follow_at is not None) == ("ACCEPTED", is_followed)
