"""What keeps the page fast when a campaign brings all patients at once."""

import pytest

from survey.links import tokens
from survey.models import Notice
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
        rows += [survey.task.assignment, survey.form.questionnaire]
        fields = [(row, field) for row in rows for field in row._meta.concrete_fields]
        return [getattr(row, field.attname) for row, field in fields], tokens.why_closed(notice)

    token, found = link.rpartition("/")[2], []
    assert round_trips(lambda: found.append(values_of(tokens.find(token, True)))) <= 1
    assert found == [values_of(Notice.objects.get())]
