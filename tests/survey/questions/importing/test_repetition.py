import re

import pytest

from survey.questions.importing.fhir_reader import UnusableQuestionnaire
from survey.questions.response_items import ResponseItems
from tests.support.questionnaires import answer, item, limits, read, remarks_on, scale, when

DOSE = item("dose", "integer", enableWhen=[when("name", "exists", answerBoolean=True)])
MEDICINES = item("g", "group", repeats=True, item=[item("name", "string", required=True), DOSE])


def outline(entries):
    """A group is its items, and a question its answers, each with its follow-ups."""
    return [
        (entry["linkId"], outline(entry["item"]))
        if "item" in entry
        else (
            entry["linkId"],
            [(*_value(each), *outline(each.get("item", []))) for each in entry["answer"]],
        )
        for entry in entries
    ]


def _value(answer):
    return [value for name, value in answer.items() if name != "item"]


def given(typed, *items):
    definition, _ = read(*items)
    return outline(ResponseItems(definition, answer(definition, typed).answers).top)


def test_a_repeating_group_stands_once_for_each_time_it_is_filled_in():
    assert given({"name": "A", "name#3": "B", "dose#3": 5, "dose#2": 9}, MEDICINES) == [
        ("g", [("name", [("A",)])]),
        ("g", [("name", [("B",)]), ("dose", [(5,)])]),
    ]


def test_a_repetition_that_is_not_begun_is_not_missing():
    sheet = answer(read(MEDICINES)[0], {"name": "A", "name#2": "B", "dose#2": 1})
    assert (sheet.faults, sheet.unanswered) == ({}, ["dose"])


def test_a_group_repeats_within_its_bounds():
    definition, remarks = read(MEDICINES | {"extension": limits(minOccurs=2, maxOccurs=3)})
    assert (len(definition.items), remarks) == (3, [])
    assert answer(definition, {"name": "A"}).faults == {"name#2": "required"}
    assert remarks_on(MEDICINES) == "Item g: it can be filled in up to 10 times."


def test_spare_repetitions_do_not_cost_the_sum():
    definition, _ = read(item("g", "group", repeats=True, item=[scale("a", 1, 2)]))
    assert answer(definition, {"a": 1, "a#2": 0}).score == 3


def test_each_follow_up_hangs_under_the_answer_that_it_is_about():
    side = item("side", "string", enableWhen=[when("where", "=", answerString="Back")])
    options = [{"valueString": "Head"}, {"valueString": "Back"}]
    where = item(
        "where", "choice", repeats=True, answerOption=options, item=[side, item("days", "integer")]
    )
    assert given({"where": "0|1", "side": "left", "days": 1, "days@2": 7}, where) == [
        ("where", [("Head", ("days", [(1,)])), ("Back", ("side", [("left",)]), ("days", [(7,)]))])
    ]
    assert given({"where": "1", "days": 1}, where) == [("where", [("Back",)])]


@pytest.mark.parametrize(
    ("items", "remark"),
    [
        ([MEDICINES, DOSE | {"linkId": "q"}], "Item q: .*first answer"),
        ([item("a", "date", repeats=True, item=[item("q", "text")])], "Item q: it is asked once"),
    ],
)
def test_what_does_not_follow_each_repetition_is_remarked_on(items, remark):
    assert re.search(remark, remarks_on(*items))


def test_too_many_repetitions_are_refused_before_they_are_made():
    with pytest.raises(UnusableQuestionnaire, match=r"Item g: .*2,000 items"):
        read(MEDICINES | {"extension": limits(minOccurs=10**9)})


def test_a_group_repeats_within_a_repeating_group():
    visits = item("visit", "group", repeats=True, item=[MEDICINES])
    typed = {"name": "A", "name#2": "B", "name##2": "C", "name#3##2": "D", "dose#3##2": 5}
    assert given(typed, visits) == [
        ("visit", [("g", [("name", [("A",)])]), ("g", [("name", [("B",)])])]),
        ("visit", [("g", [("name", [("C",)])]), ("g", [("name", [("D",)]), ("dose", [(5,)])])]),
    ]


def test_a_repeating_choice_hangs_under_a_repeating_choice():
    def several(link_id, options, follow_up):
        offered = [{"valueString": each} for each in options]
        return item(link_id, "choice", repeats=True, answerOption=offered, item=[follow_up])

    where = several("where", ["Head", "Back"], several("how", ["Dull", "Sharp"], item("n", "text")))
    typed = {"where": "0|1", "how": "1", "n@2": "A", "how@@2": "0|1", "n@@2": "B", "n@2@@2": "C"}
    head = ("Head", ("how", [("Sharp", ("n", [("A",)]))]))
    back = ("Back", ("how", [("Dull", ("n", [("B",)])), ("Sharp", ("n", [("C",)]))]))
    assert given(typed, where) == [("where", [head, back])]
