"""Judging costs in proportion to a form's size, and its limit does not depend on the machine."""

import cProfile
import pstats
from itertools import pairwise

import pytest

from survey.questions.fhirpath import evaluator
from survey.questions.fhirpath.faults import TooSlow
from survey.questions.fhirpath.work import Allowance
from survey.questions.importing.fhir_reader import UnusableQuestionnaire
from tests.support import dictionaries
from tests.support.questionnaires import answer, calculated, enabled_if, item, read, scale, variable

PATHS = {
    "repeat": "%resource.repeat(item)",
    "repeat through answers": "%resource.repeat(item | answer.item)",
    "descendants": "%resource.descendants()",
    "a group": "%resource.item.where(linkId = 'g').item",
    "a variable": "%items",
}


def with_rules(count, path):
    """Each question is asked unless the first has its lowest answer."""
    rule = f"{path}.where(linkId = 'q0').answer.value.code != 'c0'"
    ruled = [scale(f"q{n}", 0, 1, extension=enabled_if(rule)) for n in range(1, count)]
    group = item("g", "group", item=[scale("q0", 0, 1), *ruled])
    return read(group, extension=[variable("items", "%resource.repeat(item)")])[0]


def from_a_dictionary(count):
    names = [f"q{n}" for n in range(count)]
    total = dictionaries.calc("total", f"sum({', '.join(f'[{name}]' for name in names)})")
    ruled = (
        dictionaries.radio(name, branching=f"[{before}] + [q0] > 0")
        for before, name in pairwise(names)
    )
    return dictionaries.questions(dictionaries.radio("q0"), *ruled, total)


def calls_to_judge(definition):
    """Count Python's calls. The last question is blank, so the form is judged several times."""
    *answered, blank = [each.link_id for each in definition.asked()]
    with cProfile.Profile() as profile:
        sheet = answer(definition, dict.fromkeys(answered, 1))
    assert (sheet.failures, sheet.unanswered) == ({}, [blank])
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_five_times_the_questions_cost_at_most_five_and_a_half_times_the_calls(path):
    assert calls_to_judge(with_rules(100, path)) <= 5.5 * calls_to_judge(with_rules(20, path))


def test_a_dictionary_of_the_most_questions_costs_in_proportion_too():
    assert calls_to_judge(from_a_dictionary(500)) <= 11 * calls_to_judge(from_a_dictionary(50))


def test_the_largest_form_with_rules_needs_under_a_tenth_of_the_limit(monkeypatch):
    monkeypatch.setattr(evaluator, "STEPS_IN_ALL", evaluator.STEPS_IN_ALL // 10)
    calls_to_judge(with_rules(500, PATHS["repeat through answers"]))


@pytest.mark.parametrize(
    "each_time",
    ["%long.upper().exists()", "%questionnaire = %questionnaire", "%many ~ %many", "'b' in %many"],
)
def test_reading_a_large_value_counts_as_work(each_time, monkeypatch):
    variables = [variable("long", f"'{'a' * 5000}'"), variable("many", f"'{'a' * 50}'.toChars()")]
    loop = f"%many.select({each_time}).count() + %questionnaire.item.count()"
    questions = [scale(f"q{n}", 0, 1) for n in range(5)]
    definition, _ = read(*questions, calculated("t", loop), extension=variables)
    monkeypatch.setattr(evaluator, "STEPS_EACH", 2000)
    assert list(answer(definition, {}).failures) == ["t"]


@pytest.mark.parametrize(
    "test", ["linkId in ({})", "({}) contains linkId", "linkId in ({}) and answer.exists()"]
)
def test_a_total_over_a_long_list_of_link_ids_is_within_the_limit(test):
    names = [f"q{n}" for n in range(500)]
    chosen = test.format(" | ".join(f"'{name}'" for name in names[1:]))
    total = f"%resource.repeat(item).where({chosen}).answer.value.ordinal().sum()"
    definition, _ = read(*(scale(name, 0, 1) for name in names), calculated("t", total))
    sheet = answer(definition, dict.fromkeys(names, 1))
    assert (sheet.failures, sheet.answers["t"]) == ({}, [{"valueDecimal": 499}])


def test_each_different_pattern_counts_as_work_once():
    def counting(pattern):
        return calculated("t", f"'{'a' * 50}'.toChars().where(matches({pattern})).count()")

    definition, _ = read(scale("q", 0, 1), counting("'a|' + 1.toString()"))
    assert answer(definition, {}).failures == {}
    with pytest.raises(UnusableQuestionnaire, match="takes too long"):
        read(scale("q", 0, 1), counting("'a|' + $index.toString()"))


@pytest.mark.parametrize("name", ["=", "~", "|", "matches"])
def test_a_value_is_not_measured_further_than_can_be_paid_for(name):
    endless = {}
    endless["again"] = endless
    with pytest.raises(TooSlow):
        Allowance(1000, set()).spend_on_reading(name, [[endless], []])
