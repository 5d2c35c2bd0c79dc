from datetime import timedelta

import pytest
from django.db.models import F

from config.environment import Environment
from inbox.models import Message, Pause
from simulator.faults import Fault
from survey.models import Form, Notice, Task
from survey.notices import scheduling
from testbed.waiting import eventually
from tests.support.driving import (
    AUTHORIZED,
    MESSAGE,
    age,
    codes,
    notify,
    quiet_hours_around_now,
    send,
    skip_waits,
    timeline,
    work,
    work_to_the_end,
)
from tests.support.patient import ANSWERS, Page, decline
from tests.survey.notices.polling import follow


@pytest.fixture
def phone(simulator, configure, request):
    """The messages on the patient's phone, once the first notice has gone out."""
    configure(REMINDER_HOURS=[48, 24, 120], HTTP_TRIES=1)
    request.getfixturevalue("link")
    return simulator.alimtalk.messages


def pass_hours(hours):
    age(Notice.objects.all(), "accepted_at", "remind_at", hours=hours)
    age(Task.objects.all(), "expires_at", hours=hours)
    scheduling.queue_due_notices()


def after(hours):
    pass_hours(hours)
    skip_waits()
    work()


def test_none_by_default(link, simulator):
    after(100)
    assert len(simulator.alimtalk.messages) == 1


def test_each_goes_once_at_its_hour(phone):
    for hours, sent in ((23, 1), (1, 2), (0, 2), (23, 2), (1, 3), (71, 3), (1, 4), (100, 4)):
        after(hours)
        assert len(phone) == sent


def test_two_rounds_before_the_worker_runs_queue_one_reminder(phone):
    pass_hours(24)
    after(0)
    assert len(phone) == 2


def test_it_keeps_the_link_the_draft_and_the_expiry_and_tells_the_hospital_nothing(
    phone, link, simulator
):
    Page(link).save(**ANSWERS)
    expiry = Task.objects.get().expires_at
    after(24)
    follow(simulator)
    assert phone[1]["url"] == phone[0]["url"]
    assert Page(link).answers["q5"] == "Dizzy"
    assert Task.objects.get().expires_at == expiry - timedelta(hours=24)
    assert codes(simulator.hospital) == ["REGISTERED"]


@pytest.mark.parametrize("code", [-4019, -3003, 3018], ids=["number", "template", "delivery"])
def test_one_that_fails_sends_no_result_either(phone, simulator, configure, code):
    configure(ALIMTALK_LMS_FALLBACK=False)
    simulator.faults["alimtalk"] = Fault("code", code=code, only="POST")
    after(24)
    work_to_the_end()
    assert follow(simulator).state == "FAILED"
    assert codes(simulator.hospital) == ["REGISTERED"]


ENDINGS = {
    "answered": lambda link: Page(link).send(**ANSWERS),
    "submitted": lambda link: send(msgType="SUBMIT"),
    "cancelled": lambda link: send(msgType="CANCEL"),
    "expired": lambda link: age(Task.objects.all(), "expires_at", days=15),
    "declined": lambda link: decline(link, "decline_survey"),
    "declined all": lambda link: decline(link, "decline_all"),
    "no notice wanted": lambda link: send(sendYn="N"),
    "number changed": lambda link: send(mblNo="02-000-0000"),
}


@pytest.mark.parametrize("already_queued", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_only_a_silent_patient_with_an_open_survey_gets_one(
    phone, link, hospital, ending, already_queued
):
    pass_hours(24 if already_queued else 0)
    ENDINGS[ending](link)
    for hours in (24, 48):
        after(hours)
    assert len(phone) == 1
    assert "NOTICE_FAILED" not in codes(hospital)
    assert not Notice.objects.exclude(remind_at=None).exists()


def test_it_waits_for_a_message_that_may_be_a_cancel(phone):
    Pause.objects.create(topic="registration")
    send(msgType="CANCEL")
    after(24)
    assert Notice.objects.count() == 1


@pytest.mark.parametrize("already_queued", [False, True])
def test_it_waits_for_the_end_of_quiet_hours(phone, configure, already_queued):
    pass_hours(24 if already_queued else 0)
    configure(QUIET_HOURS=quiet_hours_around_now())
    after(0 if already_queued else 24)
    assert len(phone) == 1
    configure(QUIET_HOURS=None)
    after(0)
    assert len(phone) == 2


def test_after_our_outage_she_gets_one_and_then_the_next_at_its_hour(phone):
    for hours, sent in ((50, 2), (0, 2), (69, 2), (1, 3)):
        after(hours)
        assert len(phone) == sent


def test_after_the_providers_outage_only_one_goes(phone, simulator):
    simulator.faults["alimtalk"] = Fault("fail")
    for hours in (24, 24, 96):
        after(hours)
    simulator.faults["alimtalk"] = Fault()
    simulator.alimtalk.key_seconds = 0
    for _ in range(3):
        after(0)
    assert len(phone) == 2


def test_a_late_one_stands_for_the_next_if_that_is_near(phone):
    for hours, sent in ((47, 2), (2, 2), (71, 3)):
        after(hours)
        assert len(phone) == sent


def test_one_whose_answer_was_lost_is_not_sent_again(phone, simulator):
    simulator.faults["alimtalk"] = Fault("lose-answer", only="POST", times=1)
    after(24)
    after(0)
    assert (len(phone), Message.objects.open().count()) == (2, 0)


def test_a_notice_that_never_arrived_is_nothing_to_remind_of(simulator, configure):
    configure(REMINDER_HOURS=[24])
    send(mblNo="010-0000-7777")
    notify()
    assert follow(simulator).state == "FAILED"
    after(24)
    assert Notice.objects.count() == 1


def test_a_resend_begins_them_anew(phone):
    after(20)
    send()
    notify()
    for hours, sent in ((10, 2), (14, 3)):
        after(hours)
        assert len(phone) == sent
    assert phone[2]["url"] == phone[1]["url"] != phone[0]["url"]


@pytest.mark.parametrize(("own", "sent"), [(None, 1), ([], 1), ([0.5], 2)])
def test_a_form_may_have_its_own(simulator, configure, own, sent):
    configure(REMINDER_HOURS=[24])
    Form.objects.update(reminder_hours=own)
    send()
    notify()
    after(1)
    assert len(simulator.alimtalk.messages) == sent


def type_hours(operator, typed):
    form = Form.objects.get(code="PAIN01")
    inline = {f"distribution_set-{name}_FORMS": 0 for name in ("TOTAL", "INITIAL")}
    fields = {"title": form.title, "reminder_hours": typed, **inline}
    return operator.post(f"/admin/survey/form/{form.pk}/change/", fields)


@pytest.mark.parametrize(("typed", "sent"), [("none", [1, 1]), ("72", [1, 2]), ("2", [2, 2])])
def test_a_change_of_a_forms_hours_holds_for_those_that_are_booked(phone, operator, typed, sent):
    type_hours(operator, typed)
    for hours, count in zip((3, 70), sent, strict=True):
        after(hours)
        assert len(phone) == count


@pytest.mark.parametrize("template", ["", "SURVEY_REMINDER"])
def test_it_may_have_its_own_template(phone, configure, template):
    configure(ALIMTALK_REMINDER_TEMPLATE_CODE=template)
    after(24)
    assert ["a reminder" in each["content"] for each in phone] == [False, bool(template)]


def test_the_timeline_and_the_status_route_tell_it_from_a_notice(phone, viewer, client):
    after(24)
    page = viewer.get(timeline()).text
    assert all(words in page for words in ("Reminder of", "Next reminder", "Reminder to the"))
    notices = client.get("/api/legacy/surveys/S-1", headers=AUTHORIZED).json()["notices"]
    assert [each["isReminder"] for each in notices] == [False, True]
    Task.objects.update(expires_at=F("expires_at") - timedelta(days=12.5))
    assert "Next reminder" not in viewer.get(timeline()).text


@pytest.mark.parametrize(
    ("typed", "hours"),
    [
        ("120, 0.5 48", [0.5, 48, 120]),
        (" None", []),
        ("", None),
        ("2 days", [7]),
        ("0", [7]),
        ("nan", [7]),
    ],
)
def test_an_operator_types_a_forms_own(simulator, operator, typed, hours):
    Form.objects.update(reminder_hours=[7])
    page = type_hours(operator, typed)
    assert Form.objects.get(code="PAIN01").reminder_hours == hours
    assert ("Give numbers of hours" in page.text) == (hours == [7])


def test_the_setting_takes_fractions_and_refuses_nonsense():
    assert Environment(REMINDER_HOURS="0.5, 48").REMINDER_HOURS == [0.5, 48]
    for wrong in ("0", "-1", "nan", "1e9", "2d"):
        with pytest.raises(ValueError, match="REMINDER_HOURS"):
            Environment(REMINDER_HOURS=wrong)


def test_at_a_real_install_it_goes_by_the_clock(running, request):
    running.sql("UPDATE survey_form SET reminder_hours = '{0.0003}'")
    request.addfinalizer(lambda: running.sql("UPDATE survey_form SET reminder_hours = NULL"))
    running.post(MESSAGE)
    phone = running.simulator.alimtalk.messages
    eventually(lambda: len(phone) == 2, "the reminder")
    assert phone[0]["url"] == phone[1]["url"]
