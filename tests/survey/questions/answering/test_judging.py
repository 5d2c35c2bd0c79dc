import pytest

from survey.page.limits_in_words import FAULTS
from tests.support.questionnaires import extension, fill_in, item, scale, when


@pytest.mark.parametrize(
    ("kind", "text", "answer"),
    [
        ("boolean", "1", {"valueBoolean": False}),
        ("integer", " 12 ", {"valueInteger": 12}),
        ("decimal", "36.5", {"valueDecimal": 36.5}),
        ("text", "a\nb", {"valueString": "a\nb"}),
        ("date", "2027.1.5", {"valueDate": "2027-01-05"}),
        ("url", "example.org", {"valueUri": "https://example.org"}),
        ("time", "9:30", {"valueTime": "09:30:00"}),
        ("dateTime", "2027-01-05T09:30", {"valueDateTime": "2027-01-05T09:30:00+09:00"}),
    ],
)
def test_each_type_becomes_its_fhir_value(kind, text, answer):
    assert fill_in([item("q", kind)], q=text).answers == {"q": [answer]}


@pytest.mark.parametrize(
    ("question", "text", "fault"),
    [
        (item("q", "string", required=True), " ", "required"),
        (item("q", "integer"), "1.5", "bad_integer"),
        (item("q", "integer"), "9" * 12, "too_large"),
        (
            item("q", "integer", extension=[extension("maxValue", valueInteger=7)]),
            "8",
            "out_of_range",
        ),
        (item("q", "decimal"), "nan", "bad_decimal"),
        (item("q", "date"), "01/05/2027", "bad_date"),
        (item("q", "string", maxLength=2), "abc", "bad_string"),
        (item("q", "text"), "\0", "bad_text"),
        (scale("q", 0, 1), "2", "bad_choice"),
        (scale("q", 0, 1), "0|1", "bad_choice"),
        (item("g", "group", required=True, item=[item("q", "text")]), "", "group_required"),
    ],
)
def test_a_wrong_answer_has_words(question, text, fault):
    assert fill_in([question], q=text).faults == {"q": fault}
    assert fault in FAULTS


@pytest.mark.parametrize(
    ("operator", "shown_for"),
    [("=", "5"), ("!=", "_46"), (">", "6"), ("<", "4"), (">=", "56"), ("<=", "45")],
)
def test_enable_when_compares_as_fhir_r4_says(operator, shown_for):
    items = [
        item("q", "text", enableWhen=[when("n", operator, answerInteger=5)]),
        item("n", "integer"),
    ]
    shown = [typed for typed in "_456" if "q" in fill_in(items, n=typed.strip("_")).shown]
    assert "".join(shown) == shown_for


@pytest.mark.parametrize(("behaviour", "shown"), [("any", True), ("all", False)])
def test_several_conditions_follow_enable_behavior(behaviour, shown):
    conditions = [when(each, "exists", answerBoolean=True) for each in "ab"]
    items = [*(item(each, "text") for each in "ab")]
    items.append(item("q", "text", enableWhen=conditions, enableBehavior=behaviour))
    assert ("q" in fill_in(items, a="yes").shown) == shown


def test_answers_to_hidden_questions_are_dropped_all_the_way_down():
    group = [item("b", "integer", required=True), item("c", "text")]
    items = [
        item("a", "boolean"),
        item("g", "group", enableWhen=[when("a", "=", answerBoolean=True)], item=group),
        item("d", "text", enableWhen=[when("c", "exists", answerBoolean=True)]),
    ]
    sheet = fill_in(items, a="1", b="not a number", c="left over", d="left over")
    assert (sheet.answers, sheet.faults) == ({"a": [{"valueBoolean": False}]}, {})


@pytest.mark.parametrize(
    ("typed", "score"),
    [
        ({"a": "1", "b": "0|1", "c": "0"}, 3.3),
        ({"a": "0", "b": "0"}, 0.1),  # c was not asked
        ({"a": "1", "b": "0"}, None),  # c was left blank
        ({"a": "2", "b": "0"}, None),  # an option without a weight
    ],
)
def test_a_score_is_whole_or_absent(typed, score):
    items = [
        scale("a", 0, 1, None),
        scale("b", 0.1, 0.2, repeats=True),
        scale("c", 2, enableWhen=[when("a", "=", answerCoding={"code": "c1"})]),
        item("sum", "decimal"),
    ]
    sheet = fill_in(items, total="sum", sum="99", **typed)
    assert sheet.score == score
    assert sheet.answers.get("sum") == (score and [{"valueDecimal": score}])


def test_a_form_without_weights_has_no_score():
    assert fill_in([scale("a", None)], a="0").score is None


@pytest.mark.parametrize(("gate", "score"), [("", None), ("1", 3), ("0", 6)])
def test_a_blank_gate_gives_no_score_rather_than_a_low_one(gate, score):
    gated = item(
        "g", "group", enableWhen=[when("gate", "=", answerBoolean=True)], item=[scale("b", 3)]
    )
    assert (
        fill_in([scale("a", 3), item("gate", "boolean"), gated], a="0", gate=gate, b="0").score
        == score
    )


@pytest.mark.parametrize(
    ("is_required", "typed", "faults"),
    [(False, {}, {}), (False, {"b": "x"}, {"a": "required"}), (True, {}, {"a": "required"})],
)
def test_an_optional_group_may_be_left_out_whole(is_required, typed, faults):
    inside = [item("a", "text", required=True), item("b", "text")]
    assert (
        fill_in([item("g", "group", required=is_required, item=inside)], **typed).faults == faults
    )


@pytest.mark.parametrize(("typed", "is_shown"), [("0", False), ("1", True)])
def test_a_condition_tells_two_systems_apart(typed, is_shown):
    ours, theirs = ({"system": system, "code": "1", "display": system} for system in "xy")
    question = item("a", "choice", answerOption=[{"valueCoding": ours}, {"valueCoding": theirs}])
    follow_up = item("b", "text", enableWhen=[when("a", "=", answerCoding=theirs)])
    assert ("b" in fill_in([question, follow_up], a=typed).shown) == is_shown


def test_a_read_only_value_is_given_and_can_decide():
    site = item("site", "string", readOnly=True, initial=[{"valueString": "north"}])
    follow_up = item("q", "text", enableWhen=[when("site", "=", answerString="north")])
    sheet = fill_in([site, follow_up], site="south")
    assert (sheet.answers, sheet.unanswered) == ({"site": [{"valueString": "north"}]}, ["q"])
