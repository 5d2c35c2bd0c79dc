"""An enableWhenExpression is evaluated, or refused if no answers can make it true."""

import pytest

from survey.questions.importing.fhir_reader import UnusableQuestionnaire
from tests.support.questionnaires import (
    answer,
    answers_to,
    calculated,
    enabled_if,
    item,
    limits,
    read,
    scale,
)

A, MANY, N, WORD, YES, DAY = map(answers_to, ("a", "many", "n", "word", "yes", "day"))
QUESTIONS = [
    scale("a", *range(6)),
    scale("many", *[None] * 8, repeats=True),
    item("g", "group", item=[item("n", "integer", extension=limits(minValue=0, maxValue=100))]),
    item("word", "string"),
    item("yes", "boolean"),
    item("day", "date"),
    calculated("double", f"{A}.weight() * 2"),
]


def with_rule(text):
    return read(*QUESTIONS, item("q", "text", extension=enabled_if(text)))


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("QuestionnaireResponse.item.where(linkId = 'yes').answer.value = true", {"yes": 0}),
        (f"{A}.value.code = 'c4'", {"a": 4}),
        (f"{A}.value.code = 'c3' and {YES}.value = false", {"a": 3, "yes": 1}),
        (f"{N}.value > 41 and {N}.value < 43", {"n": 42}),
        (f"{WORD}.value = 'other'", {"word": "other"}),
        (f"{YES}.exists() and {N}.empty()", {"yes": 0}),
        (f"{MANY}.value.code contains 'c7' and {MANY}.value.code contains 'c5'", {"many": "5|7"}),
        (f"{MANY}.count() = 7", {"many": "0|1|2|3|4|5|6"}),
        (f"{answers_to('double')}.value = 8", {"a": 4}),
        (f"{DAY}.value > today() - 2 days", {"day": "2199-01-01"}),
    ],
)
def test_a_rule_that_some_answers_make_true_is_evaluated(text, typed):
    definition, remarks = with_rule(text)
    assert "q" in answer(definition, typed).shown
    assert "q" not in answer(definition, {}).shown
    assert not [remark for remark in remarks if "Item q" in remark]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (f"{YES}.valueBolean = true", "names the element `valueBolean`"),
        ("%resource.item.where(linkID = 'yes').exists()", "names the element `linkID`"),
        ("Patient.gender = 'female'", "names the element `Patient`"),
        (f"{answers_to('yse')}.value = true", "names yse"),
        ("%resource.item.where(linkId = 'n').answer.exists()", "looks for n"),
        ("item.where(linkId = 'day').answer.exists()", "can never be true"),
        ("%resource.subject.exists() and " + f"{YES}.value", "can never be true"),
        (f"{A}.value.code = 'c9'", "can never be true"),
        (f"{MANY}.where(value.code = 'C1').exists()", "can never be true"),
        (f"{A}.value = 'c1'", "can never be true"),
        (f"{YES}.value = 'true'", "can never be true"),
        (f"{YES}.value = 1", "can never be true"),
        (f"{N}.valueDecimal * 2 > 5", "can never be true"),
        (f"{N}.value > 100", "can never be true"),
        ("1 > 2", "can never be true"),
    ],
)
def test_a_rule_that_can_never_be_true_is_refused_by_item(text, fault):
    with pytest.raises(UnusableQuestionnaire, match=f"^Item q: its enableWhenExpression {fault}"):
        with_rule(text)


def test_plain_text_can_read_its_own_link_id():
    note = item("c2", "display", extension=enabled_if(f"{A}.value.code = %context.linkId"))
    definition, _ = read(QUESTIONS[0], note)
    assert [len(answer(definition, {"a": chosen}).shown) for chosen in (1, 2)] == [1, 2]


def test_a_rule_that_waits_for_a_day_is_kept():
    definition, _ = with_rule("today() > @2150-01-01")
    assert "q" not in answer(definition, {}).shown


def test_a_rule_that_the_search_cannot_settle_is_kept_with_a_remark():
    definition, remarks = with_rule(f"{N}.value * 7 = 294")
    assert "q" in answer(definition, {"n": 42}).shown
    assert "Item q: no trial made its enableWhenExpression true" in " ".join(remarks)
