from datetime import timedelta

import pytest
from django.utils import timezone

from inbox.models import Message, Pause
from survey.models import Form, Notice, Schedule, Task
from survey.notices import scheduling
from tests.support.driving import (
    age,
    codes,
    notify,
    quiet_hours_around_now,
    send,
    skip_waits,
    work,
    work_to_the_end,
)


def test_a_notice_goes_out_once_when_it_is_due(simulator):
    send(sendDtm=(timezone.now() + timedelta(hours=1)).isoformat())
    notify()
    assert not simulator.alimtalk.messages
    age(Schedule.objects.all(), "due_at", hours=1)
    notify()
    notify()
    [sent] = simulator.alimtalk.messages
    assert (sent["recipientNo"], sent["name"], sent["title"]) == (
        "01000001234",
        "홍*동",
        "환자 설문",
    )
    assert (sent["recipientGroupingKey"], sent["fallback"]) == (str(Notice.objects.get().id), True)


@pytest.fixture
def holds(simulator, configure, settings):
    """Each hold's words, how to bring it about, and how to lift it."""
    usual = settings.ENV
    form = Form.objects.filter(code="PAIN01")
    version = form.get().questionnaire

    def lift():
        settings.ENV = usual
        form.update(questionnaire=version)
        Pause.objects.all().delete()

    return lift, {
        "Quiet hours": lambda: configure(QUIET_HOURS=quiet_hours_around_now()),
        "No notice provider": lambda: configure(
            NOTICE_PROVIDER="", ALIMTALK_URL="", ALIMTALK_APP_KEY=""
        ),
        "The form has no questions": lambda: form.update(questionnaire=None),
        "paused": lambda: Pause.objects.create(topic="notices"),
        "still open": lambda: (
            Pause.objects.create(topic="registration"),
            send(msgType="SUBMIT", patno="9"),
        ),
    }


@pytest.mark.parametrize("already_queued", [False, True])
@pytest.mark.parametrize(
    "hold",
    ["Quiet hours", "No notice provider", "The form has no questions", "paused", "still open"],
)
def test_a_held_notice_waits_and_the_screens_say_why(
    simulator, viewer, holds, hold, already_queued
):
    lift, causes = holds
    send()
    work()
    if already_queued:
        scheduling.queue_due_notices()
    causes[hold]()
    notify()
    assert not simulator.alimtalk.messages
    [(words, notices, _)] = viewer.get("/admin/").context["waiting_notices"]
    assert (hold in words, notices) == (True, 1)
    assert (hold in viewer.get("/admin/inbox/outboxentry/?status=OPEN").text) == already_queued
    lift()
    work_to_the_end()  # the open message uses up its attempts
    skip_waits()
    notify()
    assert len(simulator.alimtalk.messages) == 1
    assert Message.objects.get(topic="notices").attempts == 0


@pytest.mark.parametrize(
    ("later", "note"),
    [
        ({"msgType": "CANCEL"}, "The survey is cancelled."),
        ({"msgType": "SUBMIT"}, "The survey is answered at the hospital."),
        ({"sendYn": "N"}, "A resend replaced it."),
        ({"sendDtm": "20990101"}, "A resend replaced it."),
    ],
)
def test_a_queued_notice_is_checked_again_before_sending(simulator, later, note):
    send()
    work()
    scheduling.queue_due_notices()
    send(**later)
    work("registration")
    notify()
    assert not simulator.alimtalk.messages
    assert (Notice.objects.get().state, Notice.objects.get().note) == ("DROPPED", note)
    assert "NOTICE_FAILED" not in codes(simulator.hospital)


@pytest.mark.parametrize("already_queued", [False, True])
def test_the_hospital_hears_of_a_notice_that_expired_unsent(simulator, already_queued):
    send()
    work()
    if already_queued:
        scheduling.queue_due_notices()
    age(Task.objects.all(), "expires_at", days=15)
    notify()
    notify()
    assert not simulator.alimtalk.messages
    assert codes(simulator.hospital) == ["REGISTERED", "NOTICE_FAILED"]


def test_a_least_interval_delays_a_resend_but_not_a_correction(simulator, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=60)
    for phone, sent in (("01000001234", 1), ("01000001234", 1), ("01000005678", 2), ("", 2)):
        send(mblNo=phone)
        notify()
        assert len(simulator.alimtalk.messages) == sent
    age(Notice.objects.all(), "accepted_at", minutes=61)
    notify()
    assert len(simulator.alimtalk.messages) == 3


def test_a_rehearsal_reaches_only_the_listed_numbers(simulator, configure):
    configure(NOTICE_ALLOWED_NUMBERS="+82 10 0000 5678, 010-0000-0001")
    send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2", patno="other", mblNo="010-0000-5678")
    notify()
    assert [each["recipientNo"] for each in simulator.alimtalk.messages] == ["01000005678"]
