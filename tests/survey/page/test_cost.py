"""What keeps the page fast when a campaign brings all patients at once."""

import pytest

from survey.links import tokens
from survey.models import Notice, Questionnaire
from survey.questions.fhirpath import engine
from tests.support.driving import round_trips
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import answers_to, calculated, enabled_if, item, when

DOUBLED = calculated("doubled", f"{answers_to('n')}.value * 2")


def autosave(page, **answers):
    return page.browser.post(page.link, page.fields | CONSENT | answers | {"autosave": "1"}).json()


def test_an_autosave_takes_at_most_seven_round_trips(link):
    page = Page(link).save(**CONSENT)
    assert round_trips(lambda: autosave(page, q1="0")) <= 7


def test_an_autosave_calculates_no_score_that_decides_nothing(link, monkeypatch):
    ask(item("n", "integer"), DOUBLED)
    monkeypatch.delattr(engine, "evaluate")
    assert autosave(Page(link), q0="3")["progress"]["done"] == 1


@pytest.mark.parametrize(
    "rule",
    [
        {"enableWhen": [when("doubled", ">", answerDecimal=5)]},
        {"extension": enabled_if(f"{answers_to('doubled')}.value > 5")},
    ],
)
def test_an_autosave_calculates_a_score_that_decides_what_is_asked(link, rule):
    ask(item("n", "integer"), DOUBLED, item("why", "text", **rule))
    assert autosave(Page(link), q0="2")["hidden"] == ["q2"]
    assert autosave(Page(link), q0="3")["hidden"] == []


def test_a_link_comes_in_one_round_trip_as_the_orm_would_give_it(link):
    def values_of(notice):
        survey = notice.assignment
        rows = [notice, survey, survey.task, survey.schedule, survey.recipient.account]
        rows.append(survey.task.assignment)
        fields = [(row, field) for row in rows for field in row._meta.concrete_fields]
        values = [getattr(row, field.attname) for row, field in fields]
        return values, survey.form.questionnaire.questions, tokens.why_closed(notice)

    token, found = link.rpartition("/")[2], []
    assert round_trips(lambda: found.append(values_of(tokens.find(token, True)))) <= 1
    assert found == [values_of(Notice.objects.get())]


def test_questions_are_parsed_once_and_answering_leaves_them_as_they_were(link):
    ask(item("n", "integer"), DOUBLED)
    token = link.rpartition("/")[2]
    shared = tokens.find(token, True).assignment.form.questionnaire.questions
    Page(link).send(**CONSENT, q0="3")
    version = tokens.find(token, True).assignment.form.questionnaire
    assert version.questions is shared
    assert shared == Questionnaire.objects.get(pk=version.pk).questions


def test_a_change_of_the_stored_questions_shows_at_once(link):
    ask(item("n", "integer"))
    assert "Question n" in Page(link).words
    version = Questionnaire.objects.get(form__code="PAIN01", version=2)
    version.definition["items"][0]["text"] = "Reworded"
    version.save()
    assert "Reworded" in Page(link).words
