"""What the screens and the hospital are told of each notice."""

import html

import pytest
from django.utils.html import strip_tags

from survey.models import Notice
from survey.notices import scheduling
from tests.support.driving import codes, notify, send, timeline, work
from tests.survey.notices.polling import follow


def deliver(simulator):
    notify()
    follow(simulator)


def facts(client):
    summary = client.get(timeline()).text.partition("<dl")[2].partition("</dl>")[0]
    return " ".join(html.unescape(strip_tags(summary.replace("</dt>", " "))).split())


@pytest.mark.parametrize(
    ("later", "words"),
    [
        ({"mblNo": "010-0000-5678"}, "Its link is revoked. Next notice Due"),
        ({"sendDtm": "20981230"}, "Next notice Due 2098-12-30 00:00, to •••1234."),
        ({"sendYn": "N"}, "None is scheduled: the hospital has asked for no other."),
        ({"mblNo": "02-555-0000"}, "None is scheduled: the hospital gave no usable mobile number"),
        ({"msgType": "CANCEL"}, "None is scheduled: the survey is cancelled."),
    ],
)
def test_a_delivered_notice_keeps_its_own_number_whatever_comes_later(
    simulator, viewer, later, words
):
    send()
    deliver(simulator)
    send(**later)
    work()
    assert "To •••1234: DELIVERED Delivered by AlimTalk." in facts(viewer)
    assert words in facts(viewer)


def test_a_failed_notice_is_not_hidden_by_a_later_send(simulator, viewer):
    send(mblNo="010-0000-9999")
    notify()
    send(mblNo="010-0000-5678", sendYn="N")
    work()
    assert "To •••9999: UNDELIVERED" in facts(viewer)


def test_a_survey_without_a_notice_says_why(simulator, viewer):
    send(sendYn="N")
    work()
    assert "None is scheduled: the hospital has asked for none (sendYn N)." in facts(viewer)


def test_the_outbox_shows_how_each_notice_turned_out(simulator, viewer):
    send(srvyDrawupNo="delivered")
    send(srvyDrawupNo="refused", patno="other", mblNo="010-0000-9999")
    deliver(simulator)
    send(srvyDrawupNo="sent")
    notify()
    send(srvyDrawupNo="dropped")
    work()
    scheduling.queue_due_notices()
    send(srvyDrawupNo="dropped", msgType="CANCEL")
    work()
    page = viewer.get("/admin/inbox/outboxentry/?topic=notices")
    assert {row.reference["number"]: row.shown_as[0] for row in page.context["cl"].result_list} == {
        "delivered": "DELIVERED",
        "refused": "UNDELIVERED",
        "sent": "SENT",
        "dropped": "DROPPED",
    }
    assert ('class="state COMPLETED"' in page.text, "is cancelled" in page.text) == (False, True)


def test_a_notice_that_never_failed_needs_no_correction(simulator):
    send()
    deliver(simulator)
    assert (Notice.objects.get().state, codes(simulator.hospital)) == ("DELIVERED", ["REGISTERED"])
