"""Values of every type, as a form's expressions give them in a zone that is not UTC."""

from datetime import datetime, timedelta

import pytest
from django.utils import timezone

from survey.questions.importing.fhir_reader import UnusableQuestionnaire
from survey.questions.marks.urgency import Markable
from tests.support.questionnaires import (
    answer,
    answers_to,
    calculated,
    enabled_if,
    fill_in,
    found_urgent,
    item,
    read,
    scale,
    unit,
    when,
)

ONSET, DAY, N, YES, KG = (
    f"{answers_to(link_id)}.value" for link_id in ("onset", "day", "n", "yes", "kg")
)
ASKED = answers_to("n", "yes")
QUESTIONS = [
    item("onset", "dateTime"),
    item("day", "date"),
    item("n", "integer"),
    item("yes", "boolean"),
    item("kg", "quantity", extension=[unit("kg")]),
]
TYPED = {"onset": "2026-12-01 03:30", "day": "2024-01-31", "n": 1, "yes": 0, "kg": "70.5"}


@pytest.fixture(autouse=True)
def in_seoul():
    with timezone.override("Asia/Seoul"):
        yield


def result(text, kind="string"):
    sheet = fill_in([*QUESTIONS, calculated("t", text, kind)], **TYPED)
    assert not sheet.failures
    return next((value for each in sheet.answers.get("t", []) for value in each.values()), None)


@pytest.mark.parametrize(
    ("text", "kind", "value"),
    [
        (f"{ONSET} + 1 day", "dateTime", "2026-12-02T03:30:00+09:00"),
        (f"{ONSET} - 4 hours", "dateTime", "2026-11-30T23:30:00+09:00"),
        (f"{ONSET} + 90 'min'", "string", "2026-12-01T05:00:00+09:00"),
        (f"{ONSET} + 3 months", "dateTime", "2027-03-01T03:30:00+09:00"),
        (f"{ONSET}.toDate()", "date", "2026-12-01"),
        (f"{DAY} + 1 month", "date", "2024-02-29"),
        (f"{DAY} + 1 month + 1 year", "date", "2025-02-28"),
        (f"{DAY} + {N} * 2 weeks", "date", "2024-02-14"),
        (f"{DAY} + 47 hours", "date", "2024-02-01"),
        ("@2020 + 23 months", "string", "2021"),
        ("@T23:30:00 + 1 hour", "time", "00:30:00"),
    ],
)
def test_date_arithmetic_keeps_the_zone_and_the_precision(text, kind, value):
    assert result(text, kind) == value


def test_the_clock_is_the_hospitals():
    before = timezone.now().replace(microsecond=0)
    yesterday = datetime.fromisoformat(result("now() - 24 hours", "dateTime"))
    assert before <= yesterday + timedelta(hours=24) <= timezone.now()
    assert yesterday.utcoffset() == timedelta(hours=9)
    assert (
        result("today().toString() & 'T' & timeOfDay().toString() & '+09:00' = now().toString()")
        == "true"
    )


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (f"{ONSET} = @2026-11-30T18:30:00Z", "true"),
        (f"{ONSET} < @2026-11-30T20:00:00Z", "true"),
        (f"{ONSET} > @2026-11-30", "true"),
        (f"{ONSET} > @2026-12-01T03:00:00", "true"),
        (f"{ONSET} > @2026-12-01", None),
        (f"{ASKED}.where(value = true).count()", "1"),
        (f"{ASKED}.where(value = 1).count()", "1"),
        (f"{ASKED}.where(value != true).count()", "1"),
        (f"{ASKED}.value.distinct().count()", "2"),
        (f"{ASKED}.value.exclude(true).count()", "1"),
        (f"{ASKED}.value.intersect(1).count()", "1"),
        (f"({N} | {YES}).count()", "2"),
        (f"{N} in (true | 2)", "false"),
        (f"{N}.subsetOf(true)", "false"),
        (f"{N} ~ true", "false"),
        (f"{N} = '1'", "false"),
        (f"{N} = 1.0", "true"),
        (f"{YES} is boolean and {N}.is(integer) and 1.0 is Decimal", "true"),
        (f"{KG} > 70 'kg' and {KG}.value = 70.5", "true"),
        ("14 days = 2 weeks", "true"),
    ],
)
def test_values_compare_by_their_type(text, value):
    assert result(text) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("(5 / 0.5).toString()", "10"),
        ("5 / 0.5", "10"),
        ("(1 / 10000000).toString() & ' mg'", "0.0000001 mg"),
        ("(10 / 6 * 9).toString()", "15"),
        ("1.50.toString()", "1.50"),
        ("(-0.04).round(1).toString()", "0.0"),
        ("(1000 / 0.1).round(1).toString()", "10000.0"),
        ("-7 div 2", "-3"),
        (r"'\uD55C\\n'", "한\\n"),
        ("'2026'.substring(2, 1) & ''.startsWith('').toString()", "2true"),
    ],
)
def test_numbers_and_texts_are_written_plainly(text, value):
    assert result(text) == value


def test_a_tiny_number_keeps_its_digits_in_a_mark_and_in_words():
    definition, _ = read(item("dose", "decimal"))
    markable, sheet = Markable(definition), answer(definition, {"dose": "0.00007"})
    mark = markable.mark_for("dose > 0.00005")
    assert list(found_urgent(definition, sheet, mark)) == ["Question dose: > 0.00005"]
    assert definition.in_words(sheet.answers) == [["Question dose", "0.00007"]]


def test_a_sum_that_looks_for_a_question_in_the_wrong_place_is_refused():
    text = "%resource.item.where(linkId = 'a' or linkId = 'b').answer.weight().sum()"
    items = [scale("a", 0, 1), item("g", "group", item=[scale("b", 0, 1)]), calculated("t", text)]
    with pytest.raises(UnusableQuestionnaire, match=r"Item t: .* looks for b where it does not"):
        read(*items)


def test_what_is_built_on_a_failed_score_is_absent_or_asked():
    items = [
        item("n", "integer"),
        calculated("part", f"iif({N} = 7, 1 + 'a', {N})"),
        calculated("whole", f"{answers_to('n', 'part')}.value.sum()"),
        item("by_rule", "text", extension=enabled_if(f"{answers_to('part')}.value > 5")),
        item("by_when", "text", required=True, enableWhen=[when("part", ">", answerInteger=5)]),
    ]
    assert (fill_in(items, n=2).scores, fill_in(items, n=2).unanswered) == (
        {"part": 2, "whole": 4},
        [],
    )
    sheet = fill_in(items, n=7)
    assert (sheet.scores, sheet.unanswered, sheet.faults) == ({}, ["by_rule", "by_when"], {})
