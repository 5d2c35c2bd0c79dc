"""If a question is left blank, each score that uses it is left out."""

import pytest

from tests.support.questionnaires import (
    answers_to,
    calculated,
    enabled_if,
    fill_in,
    item,
    scale,
    variable,
    when,
)

A, B = answers_to("a"), answers_to("b")
SUM = "%resource.answers().value.ordinal().sum()"
ALL = "%resource.answers().weight()"
TWO = [scale("a", 0, 2), scale("b", 0, 2)]
BY_VARIABLES = calculated(
    "t",
    "iif(%a.exists(), %a, 0) + iif(%b.exists(), %b, 0)",
    "decimal",
    variable("a", f"{A}.value.ordinal()"),
    variable("b", f"{B}.value.ordinal()"),
)


@pytest.mark.parametrize(
    ("score", "value"),
    [
        (calculated("t", SUM), None),
        (calculated("t", f"{answers_to('a', 'b')}.where(value.code = 'c1').count()"), None),
        (calculated("t", f"iif({SUM} > 3, 1, 0)"), None),
        (calculated("t", f"{ALL}.aggregate(iif($total.empty(), $this, $this + $total))"), None),
        (calculated("t", f"iif({ALL}.where($this >= 2).count() >= 2, 1, 0)"), None),
        (
            calculated(
                "t", "%high.count() / 2", "decimal", variable("high", f"{ALL}.where($this > 1)")
            ),
            None,
        ),
        (calculated("t", f"{A}.weight()"), 2),  # the blank plays no part
        (calculated("t", f"{answers_to('a', 'b')}.count()"), 1),
        (calculated("t", "%resource.answers().weight().avg()"), 2),
        (BY_VARIABLES, 2),  # its author counts a blank as 0
    ],
)
def test_a_score_that_a_blank_could_change_is_absent_unless_it_has_a_rule(score, value):
    assert fill_in([*TWO, score], a=1).scores.get("t") == value


def test_two_blanks_that_would_cancel_out_are_still_blanks():
    up, down = (f"{answers_to(*link_ids)}.weight().sum()" for link_ids in ("ac", "bd"))
    items = [*TWO, scale("c", 0, 2), scale("d", 0, 2), calculated("t", f"{up} - {down}")]
    assert fill_in(items, c=1, d=0).scores == {}


def test_what_is_built_on_an_absent_score_is_absent():
    total = answers_to("t")
    band = calculated(
        "band", f"iif({total}.exists() and {total}.value < 3, 'mild', {{}})", "string"
    )
    assert fill_in([*TWO, calculated("t", SUM), band], a=1).answers.keys() == {"a"}


def test_a_blank_counts_whichever_of_its_answers_would_matter():
    rare = when("gate", "=", answerCoding={"code": "c2"})
    gate = scale("gate", *[None] * 5)
    bonus = calculated("t", f"iif({answers_to('gate')}.value.code = 'c2', 5, 0) + {A}.weight()")
    assert fill_in([gate, *TWO, bonus], a=1, b=1).scores == {}
    assert (
        fill_in(
            [gate, TWO[0], scale("b", 0, 2, enableWhen=[rare]), calculated("t", SUM)], a=1
        ).scores
        == {}
    )


@pytest.mark.parametrize(
    ("steps", "value"),
    [
        ({"mean": f"{ALL}.avg()", "t": f"{answers_to('mean')}.value * 50"}, 100),
        (
            {
                "n": f"{ALL}.count()",
                "sum": SUM,
                "t": f"{answers_to('sum')}.value / {answers_to('n')}.value",
            },
            2,
        ),
    ],
)
def test_an_authors_rule_holds_over_several_items(steps, value):
    assert fill_in([*TWO, *(calculated(*step) for step in steps.items())], a=1).scores["t"] == value


def test_an_unweighted_answer_is_a_blank():
    assert (
        fill_in([scale("a", 0, 2), scale("b", 0, 2, None), calculated("t", SUM)], a=1, b=2).scores
        == {}
    )


@pytest.mark.parametrize("total", [[], [calculated("t", SUM)]], ids=["summed", "calculated"])
@pytest.mark.parametrize(
    "rule",
    [
        {"enableWhen": [when("gate", "=", answerBoolean=True)]},
        {"extension": enabled_if(f"{answers_to('gate')}.value = true")},
    ],
    ids=["enableWhen", "expression"],
)
def test_a_skipped_question_is_no_blank_unless_its_gate_is(rule, total):
    items = [scale("a", 0, 2), item("gate", "boolean"), scale("b", 0, 2, **rule), *total]
    assert [fill_in(items, a=1, gate=gate).score for gate in (1, "")] == [2, None]


def test_a_blank_comment_costs_no_total_that_goes_through_all_answers():
    assert fill_in([*TWO, item("comment", "text"), calculated("t", SUM)], a=1, b=1).score == 4


def test_a_subscale_that_names_no_question_is_left_out_only_for_its_own_blanks():
    def subscale(name, prefix):
        questions = f"%resource.item.where(linkId.startsWith('{prefix}'))"
        return calculated(name, f"{questions}.answer.weight().sum()")

    questions = [scale(link_id, 0, 2) for link_id in ("a1", "a2", "b1", "b2")]
    items = [*questions, subscale("first", "a"), subscale("second", "b")]
    assert fill_in(items, a1=1, a2=1, b1=1).scores == {"first": 4}
