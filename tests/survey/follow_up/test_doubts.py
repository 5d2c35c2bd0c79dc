"""In doubt, an answer is urgent, and the follow-up says which doubt it is."""

import pytest

from survey.follow_up import unsent
from survey.models import Draft, FollowUp, Response
from survey.questions.fhirpath import evaluator
from tests.support.driving import age, work
from tests.support.follow_ups import page_of
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import answers_to, calculated, item, scale, when


def doubts():
    return [doubt for each in FollowUp.objects.all() for doubt in each.content["doubts"].values()]


def send_twice(link, **answers):
    """The first Send only asks her about her blanks."""
    return Page(link).send(**CONSENT, **answers).send()


def leave():
    age(Draft.objects.all(), "idle_since", minutes=10)
    unsent.follow_up_idle_answers()


@pytest.fixture
def three_scales(link):
    ask(*(scale(name, 0, 1, 2, 3) for name in "abc"), total_rule="sum", urgent=["score>=7"])
    return link


@pytest.mark.parametrize(
    ("answers", "found"),
    [
        ({"q0": "3", "q1": "3"}, ["blanks"]),
        ({"q0": "3", "q1": "1"}, ["blanks"]),
        ({"q0": "3", "q1": "0"}, []),
        ({}, []),
    ],
)
def test_a_total_that_might_pass_with_her_blanks_filled(three_scales, hospital, answers, found):
    send_twice(three_scales, **answers)
    work()
    assert (doubts(), hospital.results[-1]["urgent"]) == (found, bool(found))


def test_the_follow_up_says_so(three_scales, clinician):
    send_twice(three_scales, q0="3", q1="3")
    page = clinician.post(page_of(FollowUp.objects.get()), {"take": 1}, follow=True).text
    assert "With them filled, it might pass." in page


def test_blanks_are_no_doubt_while_she_is_still_answering(three_scales):
    assert not Page(three_scales).save(**CONSENT, q0="3").is_urgent
    leave()
    assert not FollowUp.objects.exists()


def test_nor_if_she_fills_them_when_the_page_asks(three_scales):
    Page(three_scales).send(**CONSENT, q0="3", q1="3").send(q2="0")
    assert (Response.objects.count(), FollowUp.objects.count()) == (1, 0)


def test_but_they_are_if_she_leaves_when_the_page_asks(three_scales):
    Page(three_scales).send(**CONSENT, q0="3", q1="3")
    leave()
    assert doubts() == ["blanks"]


@pytest.mark.parametrize("mark", ["score>=20", "total>=20"])
def test_a_score_that_times_out(link, monkeypatch, caplog, clinician, mark):
    total = calculated("total", f"{answers_to('a')}.value * 2")
    ask(item("a", "integer"), total, total_item="total", urgent=[mark])
    page = Page(link)
    monkeypatch.setattr(evaluator, "STEPS_IN_ALL", -1)
    page.send(**CONSENT, q0="1")
    assert (doubts(), Response.objects.get().content["urgent"]) == (["failed"], True)
    assert "A marked score of PAIN01, version 2, failed" in caplog.text
    shown = clinician.post(page_of(FollowUp.objects.get()), {"take": 1}, follow=True).text
    assert "This score failed on her answers" in shown


def test_a_score_that_fails_only_on_her_answers(link):
    total = calculated("total", f"iif({answers_to('a')}.value = 7, (1 | 2).single(), 0)")
    ask(item("a", "integer"), total, urgent=["total>=20"])
    Page(link).send(**CONSENT, q0="7")
    assert doubts() == ["failed"]


def test_an_urgent_option_under_a_question_that_she_answered_no(link, clinician):
    only_if = [when("low", "=", answerBoolean=True)]
    ask(item("low", "boolean"), scale("harm", 0, 1, enableWhen=only_if), urgent=["harm=c1"])
    page = Page(link).send(**CONSENT, q0="1", q1="1")
    assert (page.is_urgent, doubts()) == (True, ["dropped"])
    assert "harm" not in Response.objects.get().content["answers"]
    shown = clinician.post(page_of(FollowUp.objects.get()), {"take": 1}, follow=True).text
    assert "but it was dropped" in shown


@pytest.mark.parametrize(("typed", "found"), [("39,5", []), ("about forty", ["unreadable"])])
def test_a_marked_number_that_she_types_in_her_own_way(link, typed, found):
    ask(item("temp", "decimal"), urgent=["temp>=39"])
    Page(link).send(**CONSENT, q0=typed)
    leave()
    assert (FollowUp.objects.count(), doubts()) == (1, found)


def test_if_she_insists_on_what_cannot_be_read_it_counts_at_once_and_she_is_warned(link):
    ask(item("temp", "decimal"), urgent=["temp>=39"])
    asked = Page(link).send(**CONSENT, q0="about forty")
    assert (asked.is_urgent, doubts()) == (False, [])
    assert (asked.send().is_urgent, doubts()) == (True, ["unreadable"])


@pytest.mark.parametrize("is_required", [True, False])
def test_a_marked_number_that_she_leaves_blank_is_no_doubt(link, is_required):
    ask(item("temp", "decimal", required=is_required), item("more", "text"), urgent=["temp>=39"])
    send_twice(link, q1="Fine")
    leave()
    assert not FollowUp.objects.exists()
