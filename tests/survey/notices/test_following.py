import pytest
from django.utils import timezone

from simulator import alimtalk
from simulator.faults import Fault
from survey.models import Notice
from survey.notices import following
from tests.support.driving import age, codes, notify, send, work


def follow(simulator, steps=10):
    """Let the provider's time pass, and ask it."""
    for message in simulator.alimtalk.messages:
        message["at"] -= steps * simulator.alimtalk.delivery_seconds
    Notice.objects.exclude(follow_at=None).update(follow_at=timezone.now())
    following.follow_notices()
    work()
    return Notice.objects.latest("queued_at")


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
