"""A notice's notes and holds: stored in English, and worded for whoever reads them."""

import pytest

from inbox.models import Message, Pause
from inbox.monitoring import alert_conditions
from inbox.phrases import for_alerts
from simulator import alimtalk
from survey.lifecycle.events import Event, Outcome
from survey.models import Form, Notice, Schedule
from survey.notices import outcomes, scheduling
from tests.support.driving import age, notify, send, timeline, work
from tests.survey.notices.polling import follow

KOREAN = {"Accept-Language": "ko"}


def undelivered(simulator):
    send(mblNo=f"010-0000-{alimtalk.UNREACHABLE}")
    notify()
    return follow(simulator)


def test_a_note_is_stored_in_english_and_shown_in_korean(simulator, viewer):
    assert undelivered(simulator).note == "AlimTalk failed (3018), and so did LMS."
    page = viewer.get(timeline(), headers=KOREAN).text
    assert '<span class="state UNDELIVERED">전달 실패</span> 알림톡이 실패했고(3018), LMS' in page
    assert "AlimTalk failed" not in page


@pytest.mark.parametrize(
    ("note", "shown"),
    [
        ("Delivered by AlimTalk.", "알림톡으로 전달되었습니다."),
        ("Printed on {the} ward <3.", "Printed on {the} ward &lt;3."),
    ],
)
def test_a_note_without_a_recipe_is_looked_up_or_left_as_it_is(simulator, viewer, note, shown):
    undelivered(simulator)
    Notice.objects.update(note=note, phrases=None)  # as format 1 stored it
    assert shown in viewer.get(timeline(), headers=KOREAN).text


@pytest.mark.parametrize(
    ("language", "reason"), [("en", "and so did LMS."), ("ko", "LMS 문자도 실패했습니다.")]
)
def test_the_hospital_hears_a_reason_in_its_own_language(simulator, configure, language, reason):
    configure(HOSPITAL_LANGUAGE=language)
    undelivered(simulator)
    assert reason in simulator.hospital.results[-1]["reason"]


def test_a_queued_reason_stays_when_the_hospitals_language_changes(configure):
    about = {"survey_number": "S-1", "dispatch_id": ""}
    queued = Event(outcome=Outcome.NOTICE_FAILED, reason=outcomes.EXPIRED, **about)
    configure(HOSPITAL_LANGUAGE="ko")
    assert Event.model_validate_json(queued.model_dump_json()).reason == outcomes.EXPIRED


def test_a_hold_is_worded_on_the_dashboard_and_the_timeline(simulator, viewer):
    Form.objects.update(questionnaire=None)
    send()
    notify()
    dashboard, page = (viewer.get(url, headers=KOREAN).text for url in ("/admin/", timeline()))
    assert "서식에 문항이 없습니다: " in dashboard
    assert "안내 1건 대기 중" in dashboard
    assert "대기 사유: 서식에 문항이 없습니다." in page


def test_a_hold_in_the_outbox_is_stored_with_its_code(simulator):
    send()
    work()
    scheduling.queue_due_notices()
    Form.objects.update(questionnaire=None)
    work("notices")
    held = Message.objects.get(topic="notices")
    assert held.phrases["cause"]["code"] == "form_without_questions"


def test_the_overdue_alert_follows_the_alerts_language(simulator, configure):
    configure(ALERT_LANGUAGE="ko")
    Pause.objects.create(topic="notices")
    send()
    notify()
    age(Schedule.objects.all(), "due_at", hours=3)
    [condition] = alert_conditions.find_present(set())
    assert for_alerts(condition.detail).endswith("안내 발송이 일시 중지되었습니다.")
