import pytest

from survey.questions.fhirpath import evaluator
from survey.questions.importing.fhir_reader import UnusableQuestionnaire
from tests.support.questionnaires import (
    EXTENSIONS,
    answer,
    answers_to,
    calculated,
    enabled_if,
    expression,
    fill_in,
    item,
    limits,
    read,
    remarks_on,
    scale,
    unit,
    variable,
    when,
)

A, B, N, YES = (answers_to(link_id) for link_id in ("a", "b", "n", "yes"))
QUESTIONS = [scale("a", 0, 2), scale("b", 0, 2), item("n", "decimal"), item("yes", "boolean")]
WEIGHT = f"'{EXTENSIONS}/ordinalValue'"
ENDLESS = "1.repeat($this + 1).count()"


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("%resource.answers().value.ordinal().sum()", 4),
        (f"{A}.valueCoding.extension({WEIGHT}).valueDecimal", 2),
        (f"%resource.item.answer.value.extension.where(url = {WEIGHT}).value.sum()", 4),
        (f"%questionnaire.item.first().answerOption.where(valueCoding = {A}.value).weight()", 2),
        ("%qitem.text.length()", 10),
        ("%resource.descendants().where(linkId in ('a' | 'b')).answer.weight().avg()", 2),
        (f"({A} | {N}).value.count()", 2),
        (f"{N}.value.sum() + {N}.value.max()", 0.2),
        (f"iif({N}.value = 0.1, 1, 0)", 1),
        (f"-{N}.value", -0.1),
        (f"({N}.value * 25).round()", 3),
        ("(10 / 6 * 9).ceiling() + (2 / 3 * 3).floor()", 17),
        ("-7 mod 2", -1),
        ("16.power(0.5)", 4),
        (f"{YES}.where(valueBoolean).count()", 0),
        (f"iif({YES}.value.toBoolean() = false, 1, 0)", 1),
        (f"iif({YES}.value.toString() = 'false', 1, 0)", 1),
        (f"{A}.select(value.where(code = 'c1').count() + $this.weight())", 3),
        ("iif(now() > @2020-01-01T00:00:00Z, 1, 0)", 1),
    ],
)
def test_an_expression_gives_what_fhirpath_says(text, value):
    sheet = fill_in([*QUESTIONS, calculated("t", text)], a=1, b=1, n="0.1", yes=1)
    assert sheet.scores == {"t": value}


def test_options_that_are_no_codings_have_weights_too():
    options = [{"valueString": "Often", "extension": limits(itemWeight=3)}]
    items = [item("a", "choice", answerOption=options), calculated("t", f"{A}.value.weight()")]
    assert fill_in(items, a=0).scores == {"t": 3}


def test_a_variable_is_the_nearest_of_its_name_and_starts_from_its_own_item():
    inside = [item("n", "integer"), calculated("inner", "%x + %y")]
    own = variable("x", "item.where(linkId = 'n').answer.value")
    root = [variable("x", "100"), variable("y", "%x * 2")]
    items = [item("g", "group", extension=[own], item=inside), calculated("outer", "%x")]
    assert answer(read(*items, extension=root)[0], {"n": 5}).scores == {"inner": 205, "outer": 100}


def test_a_score_can_build_on_a_later_one_and_decide_what_is_asked():
    items = [
        item("more", "text", extension=enabled_if(f"{answers_to('double')}.value > 3")),
        item("also", "text", enableWhen=[when("single", ">", answerInteger=1)]),
        calculated("double", f"{answers_to('single')}.value * 2"),
        calculated("single", f"{A}.weight()"),
        scale("a", 0, 2),
    ]
    assert fill_in(items, a=1).unanswered == ["more", "also"]
    assert fill_in(items, a=0, more="left over").answers.keys() == {"a", "single", "double"}


def test_a_calculation_can_be_a_quantity_a_truth_or_an_option():
    chosen = "%qitem.answerOption[1].value"
    items = [
        *QUESTIONS,
        item("kg", "quantity", extension=[unit("kg"), *calculated("", f"{N}.value")["extension"]]),
        calculated("high", f"{N}.value > 1", "boolean"),
        scale("band", None, None) | {"extension": calculated("", chosen)["extension"]},
    ]
    sheet = fill_in(items, n="70")
    assert (sheet.scores, sheet.answers["kg"][0]["valueQuantity"]["code"]) == ({"kg": 70}, "kg")
    assert sheet.answers["high"] == [{"valueBoolean": True}]
    assert sheet.answers["band"][0]["valueCoding"]["code"] == "c1"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("1 +", "not valid FHIRPath"),
        ("1 2", "not valid FHIRPath"),
        ("(1 + 2", "not valid FHIRPath"),
        ("1 # 2", "not valid FHIRPath"),
        ("(" * 3000 + "1" + ")" * 3000, "nested too deeply"),
        ("iif(true, 1, %patient.birthDate)", "needs %patient, which is data that we do not have"),
        ("%queried.count()", "needs %queried"),
        (f"{answers_to('secret')}.value", "needs item secret"),
        ("%resource.subject.resolve().count()", r"calls resolve\(\)"),
        ("iif(true)", "with 1 argument"),
        (f"{N}.value + 'a'", "fails"),
        ("'a'", "other than a number"),
        ("1 | 2", "several values"),
        (f"{answers_to('a', 'typo')}.weight().sum()", "names typo, which is no question here"),
        (f"({A}.weight() | {B}.weight()).sum()", "drops equal answers"),
        (f"({A} | {B}).value.weight().avg()", "drops equal answers"),
        (f"iif({A}.valueCodng.exists(), 1, 0)", "names the element `valueCodng`"),
        (f"iif({N}.value = 99, {A}.code, 0)", "names the element `code`"),
        (f"{N}.value.ofType(decimel)", "names the type `decimel`"),
        (f"{N}.value.toQuantity().value", r"`toQuantity\(\)` cannot take"),
        ("%resource.descendants().first().linkId.length()", "have no order"),
        (f"iif({N}.value, 1, 0)", "`iif\\(\\)` cannot take a value of this type"),
        (f"iif({YES}.value > 0, 1, 0)", "`>` cannot take a value of this type"),
        (f"{YES}.value.sum()", "cannot take a value of this type"),
        ("iif(1 'kg' = 1000 'g', 1, 0)", "units are not converted"),
        ("(today() + 1 'mo').toString().length()", "cannot take a value of this type"),
        ("(today() + 9000 years).toString().length()", "a date is out of range"),
        ("@2026-02-30.toString().length()", "not valid FHIRPath"),
        ("%circle", "%circle depends on itself"),
        (f"iif({answers_to('t')}.exists(), {answers_to('t')}.value + 1, 0)", "never settles"),
        (ENDLESS, "takes too long"),
        ("'ab'" + ".select($this + $this)" * 40 + ".length()", "grows too large"),
    ],
    ids=lambda value: value[:24],
)
def test_an_expression_that_cannot_work_is_refused_by_item(text, fault):
    query = expression("variable", "Observation?code=1", "application/x-fhir-query", name="queried")
    items = [*QUESTIONS, item("secret", "integer", readOnly=True), calculated("t", text)]
    with pytest.raises(UnusableQuestionnaire, match=f"^Item t: its calculatedExpression .*{fault}"):
        read(*items, extension=[query, variable("circle", "%circle + 1")])


@pytest.mark.parametrize(
    ("rule", "fault"),
    [(enabled_if("IsAdult", "text/cql"), "not FHIRPath"), (enabled_if("1"), "true or false")],
)
def test_a_question_whose_rule_cannot_be_evaluated_is_refused(rule, fault):
    with pytest.raises(UnusableQuestionnaire, match=f"Item q: .*{fault}"):
        read(item("q", "text", extension=rule))


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("%resource.subject.identifier.value", "gave no value in any trial"),
        (f"{A}.children().children().where(code = 'c1').count()", "is 0 whatever the answers"),
        (f"iif({A}.exists(), 1, 0)", "has its own rule for blank answers"),
        (f"iif({A}.weight() = 2, 'a', 1)", "with some answers the calculatedExpression gives"),
    ],
)
def test_a_doubtful_expression_is_remarked_on(text, remark):
    assert remark in remarks_on(*QUESTIONS, calculated("t", text))


@pytest.mark.parametrize("trouble", [ENDLESS, "1 + 'a'"])
def test_an_expression_that_fails_on_her_answers_costs_her_nothing_else(trouble):
    on_seven = f"iif({N}.value = 7, {trouble}, 1)"
    gated = item("q", "text", required=True, extension=enabled_if(f"{on_seven} = 2"))
    items = [
        item("n", "integer"),
        calculated("bad", on_seven),
        calculated("good", f"{N}.value"),
        gated,
    ]
    sheet = fill_in(items, n=7)
    assert (sheet.scores, sheet.faults, sheet.unanswered) == ({"good": 7}, {}, ["q"])


def test_all_expressions_together_have_a_limit(monkeypatch):
    definition, _ = read(item("n", "integer"), calculated("t", f"{N}.value"))
    monkeypatch.setattr(evaluator, "STEPS_IN_ALL", -1)
    assert answer(definition, {"n": 1}).answers == {"n": [{"valueInteger": 1}]}


def test_a_trace_prints_no_answer(capsys):
    assert fill_in([*QUESTIONS, calculated("t", f"{N}.value.trace('n')")], n=5).scores == {"t": 5}
    assert capsys.readouterr().out == ""


def test_repetitions_that_are_answered_alike_all_count():
    group = item("g", "group", repeats=True, item=[scale("a", 1, 3)])
    sheet = fill_in([group, calculated("t", f"{A}.weight().sum()")], **{"a": 1, "a#2": 1, "a#3": 0})
    assert sheet.scores == {"t": 7}


def test_an_instrument_of_ninety_questions_is_within_the_limits():
    names = [f"q{n}" for n in range(90)]
    sums = [" + ".join(f"{answers_to(each)}.weight()" for each in names[n::10]) for n in range(10)]
    items = [
        *(scale(each, 0, 4) for each in names),
        *(calculated(f"s{n}", each) for n, each in enumerate(sums)),
    ]
    assert fill_in(items, **dict.fromkeys(names[1:], 1)).scores == {
        f"s{n}": 36 for n in range(1, 10)
    }
