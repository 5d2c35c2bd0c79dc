"""The department's list for the next working day, and its digest."""

from datetime import datetime, time

import pytest
from django.db import connection
from django.utils import timezone

from inbox.models import AuditEntry
from simulator.faults import Fault
from survey.models import Assignment, Digest, Draft, FollowUp, Review
from survey.review import digest
from tests.support.driving import NAME, PATIENT, age, alert_round, command
from tests.support.follow_ups import add_pager, member_of, paged
from tests.support.lives import tell
from tests.support.patient import CONTACT, Page, ask
from tests.support.plans import (
    PAIN,
    WEEKLY,
    WORDS,
    answer,
    answer_weekly,
    ask_about_pain,
    content_of,
    enrol,
    let_pass,
    link_of,
    make_plan,
    run_chores,
    words_in,
)
from tests.support.questionnaires import choice, item

LIST, CRY = "/admin/reviews/", "I vomited blood"


@pytest.fixture(autouse=True)
def _weekly(simulator, configure):
    configure(EMERGENCY_CONTACT=CONTACT)
    ask_about_pain(review=["pain+2"])
    make_plan(*WEEKLY)
    enrol(0)


def listed(staff):
    return words_in(content_of(staff.get(LIST)))


def closing_fields(staff):
    return dict(content_of(staff.get(LIST)).xpath(".//form")[0].form_values())


def close(staff, fields, **more):
    return staff.post("/admin/reviews/close/", fields | more, follow=True)


def idle_drafts():
    age(Draft.objects.all(), "idle_since", hours=1)
    alert_round()


def test_a_rise_and_her_words_reach_the_list_and_call_nobody(simulator, hospital, pager, clinician):
    answer_weekly(simulator, 3)
    assert "Nothing waits" in listed(clinician)
    thanks = answer(simulator, 5, CRY)
    digest.queue()
    alert_round()

    assert (thanks.is_urgent, hospital.results[-1]["urgent"], pager) == (False, False, [])
    assert not FollowUp.objects.exists()
    for part in (NAME, PATIENT, "up 2 or more", CRY, "week@1w"):
        assert part in listed(clinician)
    assert AuditEntry.objects.latest("pk").action == "view reviews"
    assert "1 patient has answers to read" in clinician.get("/admin/").text


def test_free_text_is_reviewed_until_someone_turns_that_off(simulator):
    answer(simulator, 3, "Read")
    let_pass(7)
    ask_about_pain(unreviewed_texts=["words"])
    answer(simulator, 3, "Unread")
    assert [each.content["words"][0][1] for each in Review.objects.all()] == ["Read"]


def test_a_text_box_with_a_new_question_is_reviewed_again():
    ask_about_pain(unreviewed_texts=["words"])
    assert "NOT go to review: words" in ask(PAIN, WORDS, item("more", "boolean"))
    assert "Free text goes to review: words" in ask(PAIN, WORDS | {"text": "What worries you?"})


def test_her_own_words_in_an_open_choice_are_reviewed(simulator, clinician):
    ask(PAIN, choice("what", "Nausea", type="open-choice"))
    Page(link_of(simulator)).send(q0="1", **{"q1-beside": CRY})
    assert CRY in listed(clinician)


def test_words_in_an_unsent_draft_are_listed_and_give_way_to_the_response(simulator, clinician):
    assert "even if you do not send it" in Page(link_of(simulator)).save(q1="I vomited").words
    idle_drafts()
    assert "unsent draft" in listed(clinician)
    answer(simulator, 3, CRY)
    assert Review.objects.get().response
    assert "unsent draft" not in listed(clinician)


def test_words_that_come_too_late_are_listed_and_the_patient_is_told(simulator, clinician):
    page = Page(link_of(simulator))
    let_pass(7)
    for _ in range(2):
        assert "a list that staff read" in page.send(q0="3", q1=CRY).words
    assert listed(clinician).count(CRY) == 1


def test_words_that_the_form_refuses_are_listed(simulator, clinician):
    ask(PAIN, WORDS | {"maxLength": 10})
    Page(link_of(simulator)).send(q0="3", q1=CRY)
    idle_drafts()
    assert CRY in listed(clinician)


def test_words_on_a_helped_page_that_is_stopped_are_listed(clinician):
    helped = clinician.post(
        f"/admin/help/{Assignment.objects.earliest('pk').pk}/", {"entered_by": "patient"}
    )
    Page(helped.context["url"]).send(q1=CRY, end="1")
    assert CRY in listed(clinician)


def test_a_part_of_an_earlier_text_is_new(simulator):
    page = Page(link_of(simulator))
    answer(simulator, 3, "no blood in stool")
    page.send(q0="3", q1="blood in stool")
    assert Review.objects.count() == 2


def test_one_link_cannot_flood_the_list(simulator):
    page = Page(link_of(simulator))
    let_pass(7)
    for letter in "ABCDEFGH":
        page.send(q0="3", q1=letter)
    assert Review.objects.filter(missed_at=None).count() == 5


def test_a_missed_time_point_is_listed_once_with_a_way_to_reach_her(clinician):
    let_pass(7)
    page = content_of(clinician.get(LIST))
    assert "MISSED KNEE: week@0w" in words_in(page)
    assert page.xpath(".//a[starts-with(@href, 'tel:')]/@href") == ["tel:+821000001234"]
    close(clinician, closing_fields(clinician))
    let_pass(7)
    assert "week@0w" not in listed(clinician)
    assert "week@1w" in listed(clinician)


def test_nobody_is_asked_to_phone_a_patient_who_has_died(clinician):
    let_pass(7)
    tell("DECEASED")
    run_chores()
    assert "She has died" in listed(clinician)
    assert "tel:" not in clinician.get(LIST).text


def test_closing_leaves_what_came_after_the_page_was_shown(simulator, clinician):
    let_pass(7)
    fields = closing_fields(clinician)
    answer(simulator, 3, CRY)
    close(clinician, fields, note="Phoned her son")
    assert CRY in listed(clinician)
    assert Review.objects.exclude(closed_at=None).get().note == "Phoned her son"
    assert "Your note was: Again" in close(clinician, fields, note="Again").text


def test_another_department_neither_sees_nor_closes_it(simulator, cardiology, clinician, viewer):
    answer(simulator, 3, CRY)
    cardiologist = member_of("CARD")
    assert CRY not in listed(cardiologist)
    close(cardiologist, closing_fields(clinician))
    assert Review.objects.open().exists()
    assert viewer.get(LIST).status_code == 403


def test_a_review_is_sealed_and_wiped_with_the_answers(simulator, clinician, configure):
    answer(simulator, 3, CRY)
    close(clinician, closing_fields(clinician), note="Phoned")
    with connection.cursor() as cursor:
        cursor.execute("SELECT content || note FROM survey_review")
        sealed = bytes(cursor.fetchone()[0])
    assert b"vomited" not in sealed
    assert b"Phoned" not in sealed
    enrol(msgType="CANCEL")
    let_pass(40)
    configure(RETENTION_ANSWER_DAYS=30)
    command("inbox_purge")
    assert list(Review.objects.values_list("content", "note")) == [(None, None)]


class TestTheDigest:
    @pytest.fixture(autouse=True)
    def _yesterdays_words(self, simulator):
        add_pager(simulator, "Ward", "--group", "ONC")
        add_pager(simulator, "Supervisor", "--after-minutes", "5")
        answer(simulator, 3, CRY)
        age(Review.objects.all(), "opened_at", days=4)

    def go_round(self):
        digest.queue()
        alert_round()

    def test_goes_once_a_day_to_the_department_and_names_nobody(self, simulator):
        for _ in range(3):
            self.go_round()
        said = str(simulator.alerts)
        assert "1 patient has answers" in said
        assert LIST in said
        assert not any(each in said for each in (CRY, NAME, PATIENT, "S-1", "URGENT"))
        assert paged(simulator) == ["Ward"]
        age(Digest.objects.all(), "day", days=1)
        self.go_round()
        assert paged(simulator) == ["Ward"]

    def test_waits_for_a_channel_that_is_down(self, simulator):
        simulator.faults["alerts"] = Fault("fail")
        self.go_round()
        simulator.faults["alerts"] = Fault()
        age(Digest.objects.all(), "due_at", "held_until", hours=1)
        self.go_round()
        assert paged(simulator) == ["Ward"]

    def test_is_dropped_if_the_list_is_empty_by_then(self, simulator, clinician):
        digest.queue()
        close(clinician, closing_fields(clinician))
        alert_round()
        assert paged(simulator) == []


@pytest.mark.parametrize(("now", "day"), [("08 07:59", 7), ("08 08:00", 8), ("11 07:00", 8)])
def test_a_digest_is_due_on_working_days(monkeypatch, now, day):
    moment = timezone.make_aware(datetime.fromisoformat(f"2027-01-{now}"))  # the 8th is a Friday
    monkeypatch.setattr(timezone, "now", lambda: moment)
    assert (digest.last_time().day, digest.last_time().time()) == (day, time(8))
