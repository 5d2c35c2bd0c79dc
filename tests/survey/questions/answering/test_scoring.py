"""Which number is the total, and when blanks leave a score absent."""

import pytest

from survey.questions.importing import fhir_reader
from survey.questions.importing.report import describe
from survey.questions.items import Definition
from tests.support.questionnaires import (
    answer,
    answers_to,
    calculated,
    enabled_if,
    expression,
    fill_in,
    item,
    limits,
    questionnaire,
    read,
    remarks_on,
    scale,
    unit,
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
IN_CQL = item("t", "integer", extension=[expression("cqf-expression", "TotalScore", "text/cql")])


def test_a_subscale_is_not_the_grand_total():
    sheet = fill_in([*TWO, calculated("sleep", f"{A}.value.ordinal().sum()", "integer")], a=0, b=1)
    assert (sheet.scores, sheet.score) == ({"sleep": 0}, 0)


@pytest.mark.parametrize(
    "total",
    [
        BY_VARIABLES,
        calculated("t", SUM, "quantity"),
        item("t", "decimal", text="Total", extension=enabled_if("ShowSum", "text/cql")),
        item("t", "integer", readOnly=True, extension=[unit("{score}")]),
    ],
    ids=["by variables", "a quantity", "with a display rule", "by its unit"],
)
def test_a_total_is_scored_and_never_asked(total):
    sheet = fill_in([*TWO, total], a=1, b=1, t="99")
    assert (sheet.score, sheet.scores) == (4, {"t": 4})


def test_of_several_scores_the_total_is_the_sum_of_all_weights_or_the_one_named():
    items = [*TWO, calculated("part", f"{A}.weight()"), calculated("all", SUM)]
    assert fill_in(items, a=1, b=1).score == 4
    assert fill_in(items, total="part", a=1, b=1).score == 2


def test_scoring_in_another_language_is_not_guessed_from_its_words():
    sheet = fill_in([*TWO, IN_CQL], a=1, b=1, t="9")
    assert (sheet.score, sheet.scores, "t" in sheet.answers) == (None, {}, False)
    assert "not FHIRPath, so it is neither calculated nor asked" in remarks_on(*TWO, IN_CQL)
    assert fill_in([*TWO, IN_CQL], total="t", a=1, b=1).score is None


def test_a_lone_subscale_is_no_total_beside_one_in_another_language():
    sheet = fill_in([*TWO, IN_CQL, calculated("part", f"{A}.weight()")], a=1, b=1)
    assert (sheet.score, sheet.scores) == (None, {"part": 2})


@pytest.mark.parametrize(("rule", "score"), [("", 2), ("sum", 4), ("none", None)])
def test_the_total_can_be_chosen(rule, score):
    source = questionnaire(*TWO, calculated("part", f"{A}.weight()"))
    sheet = answer(fhir_reader.read(source, total_rule=rule)[0], {"a": 1, "b": 1})
    assert (sheet.score, sheet.scores) == (score, {"part": 2})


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


def test_a_number_that_passes_over_the_weights_is_no_total():
    items = [*TWO, item("kg", "decimal"), calculated("index", f"{answers_to('kg')}.value / 3")]
    sheet = fill_in(items, a=1, b=1, kg=60)
    assert (sheet.score, sheet.scores) == (None, {"index": 20})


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


def test_a_fraction_stays_out_of_an_integer_item():
    items = [scale("a", 0, 2.5), calculated("t", SUM, "integer")]
    sheet = fill_in(items, a=1)
    assert (sheet.scores, "t" in sheet.answers) == ({"t": 2.5}, False)
    assert "stands in `scores` alone" in remarks_on(*items)


def test_the_report_names_the_scored_questions_and_the_highest_total():
    several = scale("b", 1, 2.5, 2, -1, repeats=True, extension=limits(maxOccurs=2))
    items = [
        scale("a", 0, 3),
        several,
        scale("c", None, None),
        item("sum", "decimal", text="Total"),
    ]
    definition, remarks = read(*items)
    assert "Scored questions: 2 (a, b). Highest total: 7.5." in " ".join(describe(definition))
    assert remarks[0] == "Item c: it has no weights, so the sum leaves it out."
    assert "name sum as the total" in remarks[1]
    named, _ = read(*TWO, items[-1], total="sum")
    assert "sum is the total score" in " ".join(describe(named))


def test_a_number_or_a_yes_that_the_sum_leaves_out_is_named_too():
    remarks = remarks_on(
        *TWO, item("drinks", "decimal"), item("fell", "boolean"), item("why", "text")
    )
    assert remarks == "Items drinks, fell: it has no weights, so the sum leaves it out."


def test_a_version_that_an_earlier_release_stored_is_scored_as_it_was():
    options = [{"label": "Yes", "answer": {"valueCoding": {"code": "y"}}, "weight": 2.0}]
    asked = [
        {"link_id": name, "kind": "choice", "text": f"1. {name}", "options": options}
        for name in "ab"
    ]
    total = {"link_id": "t", "kind": "integer", "text": "Total", "is_total": True}
    sheet = answer(Definition.model_validate({"items": [*asked, total]}), {"a": 0, "b": 0})
    assert (sheet.score, sheet.answers["t"]) == (4, [{"valueInteger": 4}])


def test_a_rating_in_points_is_asked():
    assert (
        read(scale("a", 1), item("pain", "integer", extension=[unit("{score}")]))[0]
        .items[1]
        .is_asked
    )
