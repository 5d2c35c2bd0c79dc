"""Going on with what release 1.7.0 left half done."""

import json
from collections import defaultdict
from datetime import datetime, timedelta
from operator import itemgetter

import pytest
from django.conf import global_settings
from django.test import Client
from django.utils import timezone

from inbox.models import Message, Pause, TechnicalAlert
from inbox.sweep import sweep
from legacy_adapter.models import RefusedRequest
from simulator.settings import pager_url
from survey.models import Assignment, Decline, FollowUp, Form, Notice, Response, Task, hashes
from survey.notices import delivery_checks
from survey.reporting.uptake import counting
from testbed.stack import READ_KEY
from tests.releases import PASSWORD, reading
from tests.releases.differences import differences
from tests.releases.format_2 import forms
from tests.releases.stored import FORMAT_2
from tests.support import logins
from tests.support.driving import (
    AUTHORIZED,
    READER,
    age,
    alert_round,
    command,
    expire_leases,
    notify,
    send,
    skip_waits,
    work,
)
from tests.support.lives import BORN, tell
from tests.support.patient import CONSENT, Page
from tests.support.questionnaires import questionnaire

pytestmark = pytest.mark.usefixtures("upgraded")

ANSWERS = CONSENT | {"q1": "0", "q2": "1", "q3": "1", "q4": "2", "q5": "Dizzy"}


@pytest.fixture
def release():
    return FORMAT_2


@pytest.fixture
def pager(outside, configure):
    configure(URGENT_ALERT_URLS=[pager_url(outside.url)])
    return outside.alerts


def survey(number):
    return Assignment.objects.get(subject=hashes.subject(number))


def status_of(number):
    return Client().get(f"/api/legacy/surveys/{number}", headers=AUTHORIZED).json()


def finish_the_waiting_work():
    Pause.objects.all().delete()
    expire_leases()
    sweep()
    skip_waits()
    notify()


def results_about(outside, number):
    """The results that the hospital has heard, once those that waited have gone."""
    Pause.objects.all().delete()
    work("results")
    return [each for each in outside.hospital.results if each["srvyDrawupNo"] == number]


def newly_notified(outside):
    """The surveys' numbers."""
    ids = (each["recipientGroupingKey"] for each in outside.alimtalk.messages)
    notices = [Notice.objects.get(pk=each) for each in list(ids)[len(FORMAT_2.notices_sent) :]]
    return sorted(notice.assignment.number for notice in notices)


def with_her_birth_date(number):
    """Her page, once the hospital has sent it."""
    tell("UPDATE", survey(number).recipient.account.patient_number, birthDt=BORN)
    work("registration")
    return Page(FORMAT_2.link(number)).press("Continue", birthDt=BORN)


def test_the_dump_holds_every_kind_of_row():
    empty = {table for table, rows in FORMAT_2.read["rows"].items() if not rows}
    assert empty == {"inbox.Pace", "legacy_adapter.DroppedRequests"}


def test_each_waiting_message_and_result_reaches_the_hospital_once_and_in_order(outside):
    finish_the_waiting_work()
    heard = defaultdict(list)
    for result in outside.hospital.deliveries:
        heard[result["srvyDrawupNo"]].append(result["resultCd"])
    registered = "NOTICE-QUEUED NOTICE-DUE PROCESSING CORRECTION-WAITS KOREAN-TIME RECEIVED"
    assert heard == {
        **{number: ["REGISTERED"] for number in registered.split()},
        "UNREADABLE-TIME": ["NOTICE_SKIPPED"],
        "NEVER-WAITS": ["NOTICE_SKIPPED"],
        "FAILED": ["REGISTERED", "CANCELLED"],
        "URGENT-NEW": ["ANSWERED"],
    }
    assert not Message.objects.open().exists()


def test_each_waiting_notice_and_reminder_goes_out_and_none_twice(outside):
    finish_the_waiting_work()
    notices = ["CORRECTION-WAITS", "NOTICE-DUE", "NOTICE-QUEUED", "PROCESSING", "RECEIVED"]
    assert newly_notified(outside) == sorted([*notices, "REMINDER-DUE", "REMINDER-QUEUED"])
    link = FORMAT_2.link("REMINDER-DUE")
    assert sum(each["url"].endswith(link) for each in outside.alimtalk.messages) == 2


def test_the_notices_that_were_on_their_way_are_followed_to_their_end(outside):
    finish_the_waiting_work()
    old = Notice.objects.filter(assignment__in=map(survey, ["ON-ITS-WAY", "IN-DOUBT"]))
    old.update(follow_at=timezone.now())
    delivery_checks.follow_notices()
    assert [notice.state for notice in old] == ["DELIVERED", "DELIVERED"]


def test_a_waiting_message_gets_the_time_that_the_hospital_meant_or_waits_for_one(outside):
    finish_the_waiting_work()
    assert status_of("KOREAN-TIME")["nextNoticeAt"].startswith("2099-03-01T14:30:00")
    assert survey("UNREADABLE-TIME").schedule.awaits_time


@pytest.mark.parametrize("number", ["NEVER", "NEVER-WAITS"])
def test_a_survey_for_the_last_day_of_9999_gets_no_notice_and_expires_as_usual(outside, number):
    finish_the_waiting_work()
    status = status_of(number)
    assert (status["nextNoticeAt"], status["notices"]) == (None, [])
    assert datetime.fromisoformat(status["expiresAt"]) <= timezone.now() + timedelta(days=14)


def test_a_survey_for_a_later_day_keeps_it_through_a_resend_without_a_time(outside):
    send(srvyDrawupNo="IN-2099", patno="P-IN-2099", mblNo="010-0000-2099")
    notify()
    assert status_of("IN-2099")["nextNoticeAt"].startswith("2099-01-05T09:30:00")


def test_wiped_answers_are_gone_and_answers_without_a_patient_number_are_still_there(client):
    wiped, nameless = (
        client.get(f"/api/legacy/surveys/{number}/response", headers=READER)
        for number in ("ANSWERS-WIPED", "NUMBER-WIPED")
    )
    assert (wiped.status_code, wiped.json()["error"]) == (410, "gone")
    assert "어지러움" in str(nameless.json())
    assert "subject" not in nameless.json()


def test_the_purge_spares_the_old_answers_and_their_patient_numbers():
    age(Response.objects.all(), "submitted_at", days=4000)
    age(Task.objects.all(), "closed_at", days=4000)
    command("inbox_purge")
    wiped = Response.objects.filter(content__isnull=True)
    assert [response.assignment.number for response in wiped] == ["ANSWERS-WIPED"]
    assert survey("ANSWERED").recipient.account.patient_number == "P-ANSWERED"


def test_uptake_is_counted_afresh_to_the_same_figures():
    counting.catch_up()
    then, now = FORMAT_2.read["rows"], reading.everything(2, READ_KEY)["rows"]
    assert list(differences(now["survey.UptakeShare"], then["survey.UptakeShare"])) == []

    def by_period(rows):
        key = itemgetter("grain", "start", "form", "group")
        return {key(row): row["counts"] for row in rows["survey.UptakeTotal"]}

    totals = by_period(now)
    for counts in totals.values():
        del counts[counting.STAGES.index("due")]
    assert totals == by_period(then)


def test_a_draft_opens_to_her_birth_date_and_not_to_her_link_alone(outside):
    page = Page(FORMAT_2.link("DRAFT"))
    assert ("begun in another browser" in page.words, page.answers) == (True, {})
    page = with_her_birth_date("DRAFT")
    assert page.answers["q5"].splitlines() == ["하나", "둘"]
    assert page.answers.items() > (CONSENT | {"q1": "0", "q2": "1|2"}).items()
    page.send(q3="1", q4="2")
    [result] = results_about(outside, "DRAFT")
    assert (result["resultCd"], result["score"]) == ("ANSWERED", 3)


def test_a_helped_link_takes_answers(outside):
    Page(FORMAT_2.handed_out["helped_link"]).send(**ANSWERS)
    [result] = results_about(outside, "HELPED-OPEN")
    assert (result["resultCd"], result["enteredBy"]) == ("ANSWERED", "staff")


def score_of(outside, form, **answers):
    Page(FORMAT_2.link(f"{form}-OPEN")).send(**CONSENT, **answers)
    [result] = results_about(outside, f"{form}-OPEN")
    return result.get("score")


def test_an_old_expression_still_scores(outside):
    assert score_of(outside, "FHIRPATH", q0="1", q1="2") == 50


@pytest.mark.parametrize("form", ["SUMMED", "CQL"])
def test_an_old_total_that_may_sum_too_much_is_left_out(outside, form):
    """A stored version does not show whether its file had a rule of its own for the total."""
    assert score_of(outside, form, q0="1", q1="3", q2="3") is None


@pytest.mark.parametrize(("form", "flags"), [("SUMMED", []), ("CQL", ["--sum-of", "a,b"])])
def test_an_old_total_is_right_once_its_file_is_imported_again(outside, tmp_path, form, flags):
    """This is the changelog's upgrade step."""
    (tmp_path / "form.json").write_bytes(questionnaire(*forms.ITEMS[form]))
    command("import_questionnaire", form, tmp_path / "form.json", *flags)
    assert score_of(outside, form, q0="1", q1="3", q2="3") == 4


@pytest.mark.parametrize(("choice", "is_asked"), [("3", True), ("2", False)])
def test_an_old_expression_still_decides_whether_a_question_is_asked(choice, is_asked):
    Page(FORMAT_2.link("FHIRPATH-OPEN")).send(**CONSENT, q0=choice, q1="0", q2="At night")
    assert ("At night" in str(survey("FHIRPATH-OPEN").responses.get().content)) == is_asked


def test_the_waiting_version_goes_live_with_its_marks_and_a_draft_stays_on_its_own(old_operator):
    assert "Question added" not in Page(FORMAT_2.link("REVISED-OPEN")).words
    address = f"/admin/survey/form/{Form.objects.get(code='REVISED').pk}/waiting/"
    old_operator.post(address, old_operator.get(address).context["form"].initial)
    page = Page(FORMAT_2.link("REVISED-OPEN"))
    assert "Question added" in page.words
    page.send(**CONSENT, q0="3")
    assert survey("REVISED-OPEN").follow_ups.exists()
    begun = with_her_birth_date("REVISED-DRAFT")
    assert ("Question added" in begun.words, begun.answers["q0"]) == (False, "1")


def test_each_follow_up_has_its_surveys_department():
    groups = FollowUp.objects.exclude(assignment=None).values_list("group__code", flat=True)
    assert set(groups) == {"ONC"}


def test_the_technical_alerts_that_waited_are_handed_over_in_their_order():
    waited = [row for row in FORMAT_2.read["rows"]["inbox.Message"] if row["topic"] == "alerts"]
    queued = TechnicalAlert.objects.order_by("pk").values_list("channel", "alert")
    assert [*queued] == [(row["subject"], json.loads(row["payload"])) for row in waited] != []
    assert not Message.objects.open().filter(topic__in=["alerts", "urgent"]).exists()


def test_staff_are_called_to_the_follow_ups_that_nobody_has_taken_on(pager):
    alert_round()
    assert "3 answers need someone" in json.dumps(pager)


@pytest.mark.parametrize("number", ["URGENT-NEW", "URGENT-LATE", "URGENT-UNFINISHED"])
def test_a_follow_up_is_taken_on_and_closed(old_operator, number):
    follow_up = survey(number).follow_ups.get()
    address = f"/admin/survey/followup/{follow_up.pk}/change/"
    page = old_operator.post(address, {"take": 1}, follow=True).text
    assert ("I could not walk" in page, f"P-{number}" in page) == (True, True)
    old_operator.post(address, {"close": 1, "outcome": "care_arranged", "note": "Seen"})
    assert follow_up not in FollowUp.objects.open()


def test_a_closed_follow_up_keeps_its_outcome_and_note(old_operator):
    follow_up = survey("URGENT-CLOSED").follow_ups.get()
    address = f"/admin/survey/followup/{follow_up.pk}/change/"
    page = old_operator.get(address).text
    assert ("Reached her: care" in page, "아들이 동행" in page) == (True, True)


@pytest.mark.parametrize("number", ["DECLINED-ALL", "DECLINED-SURVEY", "DECLINED-BY-PHONE"])
def test_a_decline_still_stops_a_notice(outside, number):
    send(srvyDrawupNo=number, patno=f"P-{number}", patNm=number, mblNo="")
    notify()
    [result] = results_about(outside, number)
    assert (result["resultCd"], "declined" in result["reason"]) == ("NOTICE_SKIPPED", True)
    assert number not in newly_notified(outside)


def test_the_second_factor_logs_in_by_the_app_and_by_an_unused_recovery_code(settings):
    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    held = FORMAT_2.handed_out

    def is_let_in_by(code):
        client = Client()
        client.post("/admin/login/", {"username": "clinician", "password": PASSWORD})
        client.post(logins.CODE, {"code": code})
        return logins.is_let_in(client)

    assert is_let_in_by(logins.code_of(held["authenticator_key"]))
    assert is_let_in_by(held["recovery_codes"][0])
    assert not is_let_in_by(held["used_recovery_code"])


def test_a_refused_request_is_taken_in(outside, old_operator):
    refused = RefusedRequest.objects.waiting().get(code="bad_key")
    old_operator.post("/admin/refused/take-in/", {"id": refused.pk})
    notify()
    assert "REFUSED-KEY" in newly_notified(outside)


def test_the_wrong_patients_link_stays_closed_and_the_right_patients_is_open():
    assert "Have you had any pain?" not in Page(FORMAT_2.link("WRONG-PATIENT")).words
    assert "Have you had any pain?" in Page(FORMAT_2.link("RIGHT-PATIENT")).words


def test_erasing_every_patient_leaves_nothing_of_them_but_their_declines(outside):
    finish_the_waiting_work()
    surveys = {row.reference["number"] for row in Message.objects.filter(topic="registration")}
    surveys |= {*FORMAT_2.read["statuses"], "RIGHT"}
    surveys |= {"REFUSED-KEY", "REFUSED-FIELD", "REFUSED-DISMISSED"}
    for number in surveys:
        command("erase_patient", f"P-{number}")
    rows = json.dumps(reading.everything(2, READ_KEY)["rows"], ensure_ascii=False)
    personal = ('"P-', "0000-1", "+8210", "어지러움", "하나", "아들이 동행", "At night")
    assert [text for text in personal if text in rows] == []
    assert Decline.objects.count() == 3
