"""What a draft keeps, and that the page says no more than that."""

import pytest

from survey.models import Draft, FollowUp, Response
from tests.support.patient import ANSWERS, CONSENT, URGENT, Page, ask, helped_link
from tests.support.questionnaires import item


def autosave(client, page, **changes):
    return client.post(f"{page.link}?lang=en", page.fields | changes | {"autosave": 1})


def shows_questions(page):
    return not page.root.xpath("//*[@id='questions'][@hidden]")


@pytest.mark.parametrize(
    ("by_script", "by_form"),
    [("one\ntwo", "one\r\ntwo"), ("one\ntwo", "one\rtwo"), ("\none ", "one")],
)
def test_what_a_browser_does_to_a_text_is_no_change(client, link, by_script, by_form):
    first = Page(link)
    base = autosave(client, first, **ANSWERS | {"q5": by_script}).json()["base"]
    autosave(client, Page(link), q5="one\ntwo three")
    page = first.send(**ANSWERS | {"q5": by_form}, base=base)
    assert ("on another page" in page.words, page.answers["q5"]) == (True, "one\ntwo three")
    assert not Response.objects.exists()


def test_a_response_has_plain_line_ends(link):
    Page(link).send(**ANSWERS | {"q5": "one\r\ntwo"})
    assert Response.objects.get().content["answers"]["remarks"] == [{"valueString": "one\ntwo"}]


@pytest.mark.parametrize("is_helped", [False, True])
def test_the_questions_follow_the_consent(link, clinician, is_helped):
    page = Page(helped_link(clinician) if is_helped else link)
    assert not shows_questions(page)
    assert page.root.xpath("//*[@id='before-consent'][not(@hidden)]//a[@href='tel:02-000-0000']")
    page = page.send(save="continue")
    assert ("We need your agreement" in page.words, shows_questions(page)) == (True, False)
    assert shows_questions(page.send(save="continue", **CONSENT))


def test_answers_are_called_saved_only_if_a_reload_brings_them_back(link):
    refused = Page(link).send(**ANSWERS | {"consent0": [], "q3": ""})
    assert ("answers are not saved" in refused.words, Page(link).answers) == (True, {})
    assert "answers are saved" not in refused.words
    held_back = refused.send(**CONSENT)
    assert ("answers are saved" in held_back.words, Page(link).answers["q5"]) == (True, "Dizzy")


@pytest.mark.parametrize(
    ("name", "values"),
    [("q5", "x" * 2_400_000), ("q5", "x" * 5001), ("q5", ["x" * 4000] * 500), ("q3", "1" * 5000)],
    ids=["huge", "one over", "many", "a choice"],
)
def test_a_field_that_is_too_long_is_refused_alone(client, marked, name, values):
    page = Page(marked).save(**ANSWERS)
    earlier = Draft.objects.get().content
    answer = autosave(client, page, q4="3", **{name: values})
    state = answer.json()
    assert (answer.status_code, state["urgent"], state["elsewhere"]) == (413, True, {})
    assert "is too long. Your other answers are saved." in state["status"]
    assert Draft.objects.get().content == earlier | {"q4": ["3"]}


def test_it_stays_on_her_page_until_she_shortens_or_clears_it(link):
    page = Page(link).save(**ANSWERS).save(q5="x" * 5001).save()
    assert ("at most 5000 characters" in page.words, len(page.answers["q5"])) == (True, 5001)
    assert "Your answers are saved" not in page.words
    assert "q5" not in page.save(q5="").answers


def test_an_urgent_answer_that_is_sent_beside_it_is_followed_up(marked):
    assert Page(marked).send(**URGENT | {"q5": "x" * 2_400_000}).is_urgent
    assert (FollowUp.objects.count(), "q5" in Draft.objects.get().content) == (1, False)


def test_an_answer_over_the_questions_own_limit_is_saved_for_her_to_shorten(link):
    ask(item("q", "string", maxLength=3))
    Page(link).save(**CONSENT, q0="four")
    assert Page(link).answers["q0"] == "four"
