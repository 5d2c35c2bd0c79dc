"""A notice goes when the hospital meant, or not at all."""

from datetime import UTC, datetime, timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from inbox import retention
from inbox.access import audit
from inbox.models import AuditEntry
from inbox.monitoring import alert_conditions
from survey.models import FollowUp, Notice, Response, Schedule, Task
from survey.repairs import reassignment, untimed
from tests.support.driving import age, codes, notify, send, timeline, work
from tests.support.lives import NEW, act, survey, tell
from tests.support.patient import ANSWERS, URGENT, Page

LATER = "2090-03-01 14:30"
AT_LATER = datetime.fromisoformat("2090-03-01T14:30+09:00")
DOUBTFUL = "03/01/2090 14:30"
VALID_FOR = timedelta(days=14)


def screen(number="S-1"):
    return f"/admin/set-time/{survey(number).pk}/"


def set_time(staff, time="", choice="at", written=DOUBTFUL, **more):
    chosen = {"choice": choice, "time": time, "written": written, **more}
    return staff.post(screen(), chosen, follow=True).text


def expires_as_usual():
    return abs(survey().task.expires_at - timezone.now() - VALID_FOR) < timedelta(hours=1)


@pytest.mark.parametrize("text", ["2090-03-01 오후 2:30:00", "1 Mar 2090 2:30 PM"])
def test_a_notice_is_due_at_its_time_however_that_is_spelt(simulator, text):
    send(sendDtm=text)
    notify()
    assert (survey().schedule.due_at, simulator.alimtalk.messages) == (AT_LATER, [])


@pytest.mark.parametrize("text", ["", "00000000", "-", "2020-01-05"])
def test_a_first_send_with_no_time_or_a_past_one_goes_now(simulator, text):
    send(sendDtm=text)
    notify()
    assert len(simulator.alimtalk.messages) == 1
    assert [(each["resultCd"], each["reason"]) for each in simulator.hospital.results] == [
        ("REGISTERED", "")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DOUBTFUL, "its day or its month first"),
        ("2027-02-30", "not in the calendar"),
        ("2027-03", "no day"),
        (["2027-03-01"], "unusable"),
    ],
)
def test_an_unreadable_time_sends_nothing_and_everyone_is_told(simulator, operator, text, cause):
    send(sendDtm=text)
    notify()
    [result] = simulator.hospital.results
    assert simulator.alimtalk.messages == []
    assert result["resultCd"] == "NOTICE_SKIPPED"
    assert "sendDtm" in result["reason"]
    assert cause in result["reason"]
    assert "notices:untimed" in [each.key for each in alert_conditions.find_present(set())]
    assert "?standing=NO_TIME" in operator.get("/admin/").text
    assert "S-1" in operator.get("/admin/survey/assignment/?standing=NO_TIME").text
    assert screen() in operator.get(timeline()).text


def test_a_time_that_stands_for_never_sends_nothing_and_expires_as_usual(simulator):
    send(sendDtm="9999-12-31")
    notify()
    assert (codes(simulator.hospital), simulator.alimtalk.messages) == (["NOTICE_SKIPPED"], [])
    assert expires_as_usual()
    assert not untimed.waiting().exists()


@pytest.mark.parametrize("first", [{}, {"mblNo": "02-000-1234"}, {"sendYn": "N"}])
@pytest.mark.parametrize("blank", ["", "00000000"])
def test_a_resend_without_a_time_keeps_the_surveys(simulator, first, blank):
    send(sendDtm=LATER, **first)
    send(sendDtm=blank, mblNo="010-0000-5678")
    notify()
    assert simulator.alimtalk.messages == []
    assert (survey().schedule.due_at, survey().task.expires_at) == (AT_LATER, AT_LATER + VALID_FOR)


@pytest.mark.parametrize(("text", "waits"), [(DOUBTFUL, DOUBTFUL), ("9999-12-31", None)])
def test_a_resend_without_a_time_does_not_release_a_notice_that_has_none(simulator, text, waits):
    send(sendDtm=text)
    send()
    notify()
    assert simulator.alimtalk.messages == []
    assert survey().schedule.unread_time == waits


@pytest.mark.parametrize("message", [{"sendDtm": LATER}, {"msgType": "CANCEL"}, {"sendYn": "N"}])
def test_the_hospitals_next_word_ends_the_wait(simulator, operator, message):
    send(sendDtm=DOUBTFUL)
    send(**message)
    work()
    assert not untimed.waiting().exists()
    assert "Nothing was changed" in set_time(operator, choice="now")


@pytest.mark.parametrize("text", [LATER, DOUBTFUL, "9999-12-31"])
def test_a_cancel_calls_off_the_time_too(simulator, text):
    send(sendDtm=text)
    send(msgType="CANCEL")
    send()
    notify()
    assert len(simulator.alimtalk.messages) == 1


def test_the_right_patient_gets_the_wrong_ones_time(simulator):
    send(sendDtm=LATER, mblNo="")
    work()
    right = reassignment.Patient("00054321", "", "+821000005678", wants_notice=True)
    actor = audit.shell_user()
    reassignment.reassign(survey(), reassignment.fingerprint(survey()), right, actor, "mixed up")
    assert survey().schedule.due_at == AT_LATER


@pytest.mark.parametrize("text", [LATER, DOUBTFUL])
def test_the_link_of_a_survey_that_was_moved_takes_no_answers_before_its_time(marked, text):
    page = Page(marked)
    send(sendDtm=text)
    work()
    assert Page(marked).root.forms == []
    page.send(**ANSWERS)
    assert not FollowUp.objects.exists()
    assert page.send(**URGENT).is_urgent
    assert (Response.objects.count(), FollowUp.objects.count()) == (0, 1)


def test_that_link_takes_answers_once_the_time_has_come(link):
    send(sendDtm=LATER)
    work()
    until_then = AT_LATER - timezone.now() + timedelta(minutes=1)
    for rows, *columns in [
        (Schedule.objects, "opens_at"),
        (Task.objects, "expires_at"),
        (Notice.objects, "expires_at"),
    ]:
        age(rows, *columns, seconds=until_then.total_seconds())
    Page(link).send(**ANSWERS)
    assert Response.objects.count() == 1


@pytest.fixture
def held(simulator):
    send(sendDtm=DOUBTFUL)
    work()


def test_an_operator_sees_the_text_and_sets_the_time(held, operator, hospital):
    assert DOUBTFUL in operator.get(screen()).text
    assert "is set" in set_time(operator, "2090년 3월 1일 14시 30분")
    work()
    assert (survey().schedule.due_at, survey().task.expires_at) == (AT_LATER, AT_LATER + VALID_FOR)
    assert codes(hospital) == ["NOTICE_SKIPPED", "REGISTERED"]
    assert [each.action for each in AuditEntry.objects.order_by("pk")] == ["reveal", "set time"]
    assert "?standing=NO_TIME" not in operator.get("/admin/").text


@pytest.mark.parametrize("days", [0, 30], ids=["at once", "past its expiry"])
def test_the_text_waits_again_when_a_death_is_undone(held, clinician, days):
    tell("DECEASED")
    work()
    assert not untimed.waiting().exists()
    age(Task.objects, "expires_at", days=days)
    act(clinician, "do/alive/")
    assert untimed.waiting().get().unread_time == DOUBTFUL


def test_the_text_waits_once_the_patient_has_a_number(simulator):
    send(sendDtm=DOUBTFUL, mblNo="")
    work()
    assert not untimed.waiting().exists()
    tell("UPDATE", mblNo=NEW)
    work()
    assert untimed.waiting().get().unread_time == DOUBTFUL


def test_retention_wipes_a_text_that_was_set_aside(held, configure):
    tell("DECEASED")
    work()
    assert survey().schedule.set_aside_time == DOUBTFUL
    configure(RETENTION_CONTACT_DAYS=0)
    retention.purge()
    assert survey().schedule.set_aside_time is None


def test_retention_wipes_the_text_of_a_patient_who_has_no_other_details(simulator, configure):
    send(sendDtm=DOUBTFUL, patNm="", mblNo="")
    work()
    retention.purge()
    assert survey().schedule.set_aside_time == DOUBTFUL
    Task.objects.update(expires_at=timezone.now())
    configure(RETENTION_CONTACT_DAYS=0)
    retention.purge()
    assert survey().schedule.set_aside_time is None


def test_the_wait_outlasts_the_survey_and_a_second_click_sends_once(held, operator, simulator):
    age(Task.objects, "expires_at", days=30)
    for _ in range(2):
        set_time(operator, choice="now")
        notify()
    assert len(simulator.alimtalk.messages) == 1
    assert expires_as_usual()


def test_the_same_text_again_keeps_the_time_that_an_operator_set(held, operator):
    set_time(operator, LATER)
    send(sendDtm=DOUBTFUL)
    work()
    assert survey().schedule.due_at == AT_LATER
    send(sendDtm="2091-05-05")
    send(sendDtm=DOUBTFUL)
    work()
    assert survey().schedule.awaits_time


def test_an_operator_can_send_none(held, operator, simulator):
    set_time(operator, choice="never")
    notify()
    assert (untimed.waiting().count(), simulator.alimtalk.messages) == (0, [])


@pytest.mark.parametrize(
    ("time", "choice"), [("", "at"), (DOUBTFUL, "at"), ("2020-01-05", "at"), (LATER, "now")]
)
def test_a_doubtful_choice_changes_nothing(held, operator, time, choice):
    assert "errorlist" in set_time(operator, time, choice)
    assert survey().schedule.awaits_time


def test_a_time_is_not_set_from_a_text_that_has_been_replaced(held, operator):
    send(sendDtm="04/02/2090")
    work()
    assert "Nothing was changed" in set_time(operator, LATER)
    assert survey().schedule.awaits_time


def test_one_choice_can_serve_all_surveys_with_the_same_text(held, operator):
    send(srvyDrawupNo="S-2", sendDtm=DOUBTFUL)
    send(srvyDrawupNo="S-3", sendDtm="04/02/2090")
    work()
    set_time(operator, LATER, alike="on")
    assert [survey(f"S-{n}").schedule.due_at for n in (1, 2, 3)] == [AT_LATER, AT_LATER, None]


def test_only_an_operator_may_set_a_time(held, viewer, clinician):
    assert [each.get(screen()).status_code for each in (viewer, clinician)] == [403, 403]


def test_the_text_is_sealed(held):
    with connection.cursor() as cursor:
        cursor.execute("SELECT unread_time FROM survey_schedule")
        assert DOUBTFUL.encode() not in bytes(cursor.fetchone()[0])


@pytest.mark.parametrize(
    ("stored", "timing", "opens_at", "unread_time"),
    [
        (AT_LATER, "given", AT_LATER, None),
        (datetime(9000, 1, 1, tzinfo=UTC), "never", None, None),
        (datetime(2999, 12, 31, tzinfo=UTC), "never", None, None),
        (datetime(2207, 3, 1, tzinfo=UTC), "unreadable", None, "2207-03-01 09:00"),
    ],
)
def test_a_time_that_a_release_stored_is_migrated(simulator, stored, timing, opens_at, unread_time):
    send()
    work()
    Schedule.objects.update(opens_at=None, due_at=stored)
    Task.objects.update(expires_at=stored + VALID_FOR)
    migration = import_module("survey.migrations.0011_stored_send_times")
    connection.cursor().execute(migration.REMEMBER_TIMES)
    migration.end_distant_times(apps, None)
    schedule = survey().schedule
    assert (schedule.timing, schedule.unread_time) == (timing, unread_time)
    assert schedule.opens_at == schedule.due_at == opens_at
    assert expires_as_usual() == (opens_at is None)
