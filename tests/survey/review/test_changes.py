"""Marks on a change since the patient's previous or first response."""

import pytest
from django.test import Client

from survey import responses
from survey.models import Assignment, FollowUp, Form, Review
from survey.questions.importing.faults import UnusableQuestionnaire
from tests.support.lives import BORN, tell
from tests.support.patient import CONTACT, Page, ask
from tests.support.plans import (
    PAIN,
    WEEKLY,
    WORDS,
    answer,
    answer_weekly,
    ask_about_pain,
    enrol,
    link_of,
    make_plan,
    run_chores,
)
from tests.support.questionnaires import item, limits, post_marks, scale


@pytest.fixture(autouse=True)
def _weekly(simulator, configure):
    configure(EMERGENCY_CONTACT=CONTACT)
    ask_about_pain()
    make_plan(*WEEKLY)
    enrol(0)


def urgencies(hospital):
    return [each["urgent"] for each in hospital.results if each["resultCd"] == "ANSWERED"]


@pytest.mark.parametrize(
    ("mark", "pains", "urgent"),
    [
        ("pain+2", [9], [False]),
        ("pain+2", [3, 5], [False, True]),
        ("pain+2", [3, 4, 5], [False, False, True]),
        ("pain+2", [8, 2, 4, 5], [False, False, True, False]),
        ("pain+2", [8, 3, "", 5], [False, False, False, True]),
        ("pain-2", [5, 7, 6, 4], [False, False, False, True]),
    ],
    ids=["first", "previous", "creeping", "after a fall", "past a blank", "a fall"],
)
def test_a_change_counts_from_the_previous_and_the_first(simulator, hospital, mark, pains, urgent):
    ask_about_pain(urgent=[mark])
    answer_weekly(simulator, *pains)
    assert urgencies(hospital) == urgent
    assert FollowUp.objects.count() == sum(urgent)


@pytest.mark.parametrize("mark", ["mood+2", "score+2"])
def test_a_weighted_option_and_a_score_can_change(simulator, hospital, mark):
    ask(scale("mood", 0, 1, 2, 3), WORDS, urgent=[mark], total_rule="sum")
    enrol(0, srvyDrawupNo="S-2")
    answer_weekly(simulator, 1, 2, 3)
    assert urgencies(hospital) == [False, False, True]


def test_an_urgent_change_shows_the_patient_the_contact(simulator):
    ask_about_pain(urgent=["pain+2"])
    answer_weekly(simulator, 3)
    assert answer(simulator, 5).is_urgent


def test_the_page_does_not_tell_a_stranger_the_earlier_answer(simulator):
    ask_about_pain(urgent=["pain+2"])
    answer_weekly(simulator, 3)
    assert not Page(link_of(simulator)).save(q0="5").is_urgent


def test_a_plain_survey_and_another_patient(simulator, hospital):
    ask_about_pain(urgent=["pain+2"])
    answer(simulator, 3)
    enrol(formCd="PAIN01", srvyDrawupNo="S-2", patno="00067890")
    answer(simulator, 6)
    enrol(formCd="PAIN01", srvyDrawupNo="S-3")
    answer(simulator, 6)
    assert urgencies(hospital) == [False, False, True]


def test_a_voided_response_is_no_baseline(simulator, hospital):
    ask_about_pain(urgent=["pain+2"])
    answer_weekly(simulator, 0)
    responses.void(Assignment.objects.earliest("pk"))
    answer(simulator, 5)
    assert urgencies(hospital) == [False, False]


@pytest.mark.parametrize(("highest", "is_urgent"), [(10, True), (100, False)])
def test_a_new_version_keeps_the_baseline_only_on_the_same_scale(
    simulator, hospital, highest, is_urgent
):
    answer_weekly(simulator, 3)
    reworded = item("pain", "integer", text="Pain", extension=limits(minValue=0, maxValue=highest))
    ask(reworded, WORDS, urgent=["pain+2"])
    answer(simulator, 9)
    assert urgencies(hospital) == [False, is_urgent]


@pytest.mark.parametrize("mark", ["pain+11", "pain+0", "words+2", "mood+2"])
@pytest.mark.parametrize("level", ["urgent", "review"])
def test_a_change_that_can_never_fire_is_refused(mark, level):
    with pytest.raises(UnusableQuestionnaire):
        ask_about_pain(**{level: [mark]})


def test_a_review_mark_outlasts_a_new_version_and_holds_one_that_drops_it():
    ask_about_pain(review=["pain+2"])
    ask(PAIN, WORDS, item("more", "boolean"))
    assert Form.objects.get(code="PAIN01").questionnaire.review_answers == ["pain+2"]
    assert "review marks have changed: pain+2" in ask(WORDS)
    assert Form.objects.get(code="PAIN01").waiting_version()


def test_the_console_sets_review_marks(simulator, operator):
    address = f"/admin/survey/form/{Form.objects.get(code='PAIN01').pk}/urgent/"
    post_marks(operator, address, review_numbers="pain + 2", unreviewed=["words"])
    answer_weekly(simulator, 3)
    answer(simulator, 5, "Unread")
    content = Review.objects.get().content
    assert (content["keys"], content["words"]) == (["pain+2"], [])


def test_a_number_that_repeats_takes_no_change_mark():
    with pytest.raises(UnusableQuestionnaire, match="only one answer"):
        ask(item("each", "group", repeats=True, item=[PAIN]), urgent=["pain+2"])


def test_before_the_birth_date_a_change_is_followed_up_and_not_betrayed(simulator):
    ask_about_pain(urgent=["pain+2"])
    answer_weekly(simulator, 3)
    tell("UPDATE", birthDt=BORN)
    run_chores()
    link = link_of(simulator)
    page = Page(link, Client().post(link, {"q0": "5"}))
    assert (page.is_urgent, FollowUp.objects.count()) == (False, 1)
