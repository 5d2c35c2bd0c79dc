"""Only Send sends, and the page says "received" only of what is stored."""

import pytest
from django.db import OperationalError

from survey.links import tokens
from survey.models import FollowUp, Response
from tests.support.driving import send, work
from tests.support.patient import ANSWERS, CONSENT, URGENT, Page, ask
from tests.support.questionnaires import item, when

FORM = "application/x-www-form-urlencoded"


def test_she_is_told_once_of_what_is_unanswered(link):
    page = Page(link).send(**ANSWERS | {"q5": ""})
    assert "Not sent yet" in page.words
    assert page.root.xpath("//*[@role='alert']//li/a/@href") == ["#q5"]
    assert not Response.objects.exists()
    assert "have been received" in page.send().words


def test_a_follow_up_that_opened_unseen_is_shown_before_anything_is_stored(link):
    follow_up = item("why", "text", enableWhen=[when("n", ">", answerInteger=5)])
    ask(item("n", "integer"), follow_up)
    page = Page(link).send(**CONSENT).send(q0="8")
    assert page.root.xpath("//*[@role='alert']//li/a/@href") == ["#q1"]
    assert not Response.objects.exists()


@pytest.mark.parametrize("lacking", ["base", "told", "version"])
def test_a_post_without_a_hidden_field_loses_no_urgent_answer(marked, lacking):
    page = Page(marked).save(**ANSWERS)
    fields = page.fields | URGENT | {"q5": ""}
    del fields[lacking]
    following = Page(marked, page.browser.post(marked, fields))
    assert (following.is_urgent, following.answers["q4"]) == (True, "3")
    assert (FollowUp.objects.count(), Response.objects.count()) == (1, 0)


def test_the_first_button_which_enter_presses_only_saves(link):
    assert Page(link).root.xpath("//button")[0].get("name") == "save"
    Page(link).save(**ANSWERS)
    assert not Response.objects.exists()


@pytest.mark.parametrize(
    ("changes", "status"), [({}, 200), ({"q5": "Worse now"}, 409), ({"consent0": []}, 409)]
)
def test_a_second_phone_is_thanked_only_for_the_same_answers(link, changes, status):
    first, second = Page(link), Page(link)
    first.send(**ANSWERS)
    page = second.send(**ANSWERS | changes)
    assert page.response.status_code == status
    assert ("received" in page.words, "were not stored" in page.words) == (
        not changes,
        bool(changes),
    )
    assert Response.objects.get().content["answers"]["remarks"] == [{"valueString": "Dizzy"}]


def test_after_the_hospitals_submit_nothing_is_called_received(link):
    begun = Page(link)
    send(msgType="SUBMIT")
    work()
    opened, sent = Page(link), begun.send(**ANSWERS)
    assert "answered there" in opened.words
    assert "were not stored" in sent.words
    assert "received" not in opened.words + sent.words


def test_while_the_database_is_away_the_page_holds_her_answers_for_another_try(link, monkeypatch):
    def away(*args, **options):
        raise OperationalError

    begun = Page(link)
    with monkeypatch.context() as outage:
        outage.setattr(tokens, "find", away)
        page = begun.send(**ANSWERS)
    assert (page.response.status_code, page.response["Cache-Control"]) == (503, "no-store")
    assert ("could not confirm" in page.words, "02-000-0000" in page.words) == (True, True)
    assert "have been received" in page.send().words


@pytest.mark.parametrize(
    ("body", "content_type", "status"),
    [
        ("", FORM, 400),
        ('{"q0": "Dizzy"}', "application/json", 400),
        ("q0=x", "multipart/form-data", 400),
        ("q0=x&" * 5001, FORM, 413),
        ("q0=" + "x" * 2**22, FORM, 413),
    ],
    ids=["empty", "JSON", "no boundary", "many fields", "large"],
)
def test_a_post_that_cannot_be_read_is_refused_in_her_language(
    client, link, body, content_type, status
):
    page = client.generic("POST", link, body, content_type)
    assert (page.status_code, "저장되지 않았습니다" in page.text) == (status, True)
    assert not Response.objects.exists()
