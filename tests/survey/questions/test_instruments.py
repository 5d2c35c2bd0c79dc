"""Instruments of our own wording, built like well-known ones, against their published rules."""

import pytest

from tests.support.questionnaires import (
    answer,
    answers_to,
    calculated,
    item,
    limits,
    read,
    scale,
    variable,
)

ODD, EVEN = ([f"h{n}" for n in range(start, 15, 2)] for start in (1, 2))
WORST_FIRST = {"h1", "h3", "h5", "h6", "h8", "h10", "h11", "h13"}


@pytest.fixture(scope="module")
def like_hads():
    """Fourteen items of 0 to 3, in turns for two subscales; eight list the worst answer first."""
    items = [
        scale(f"h{n}", *([3, 2, 1, 0] if f"h{n}" in WORST_FIRST else [0, 1, 2, 3]))
        for n in range(1, 15)
    ]
    anxiety = calculated("anxiety", f"{answers_to(*ODD)}.value.weight().sum()", "integer")
    depression = calculated("depression", f"{answers_to(*EVEN)}.ordinal().sum()", "integer")
    return read(item("mood", "group", item=items), anxiety, depression)[0]


def points(link_ids, *values):
    pairs = zip(link_ids, values, strict=True)
    return {key: 3 - value if key in WORST_FIRST else value for key, value in pairs}


@pytest.mark.parametrize(
    ("anxious", "low", "scores"),
    [
        ([0] * 7, [3] * 7, {"anxiety": 0, "depression": 21}),
        ([3, 2, 1, 0, 2, 2, 1], [0, 1, 1, 0, 2, 0, 1], {"anxiety": 11, "depression": 5}),
    ],
)
def test_two_subscales_are_each_their_own_sum(like_hads, anxious, low, scores):
    sheet = answer(like_hads, points(ODD, *anxious) | points(EVEN, *low))
    assert (sheet.scores, sheet.score) == (scores, None)
    assert sheet.answers["anxiety"] == [{"valueInteger": scores["anxiety"]}]


def test_a_blank_costs_only_its_own_subscale(like_hads):
    sheet = answer(like_hads, points(ODD[1:], *[3] * 6) | points(EVEN, *[1] * 7))
    assert (sheet.scores, "anxiety" in sheet.answers) == ({"depression": 7}, False)


def transformed(name, link_ids, formula):
    """The raw score is the items' mean, if at least half of them are answered."""
    given = variable("given", f"{answers_to(*link_ids)}.value.weight()")
    raw = variable("raw", "%given.sum() / %given.count()")
    text = f"iif(%given.count() >= {len(link_ids) / 2}, {formula}, {{}})"
    return calculated(name, text, "decimal", given, raw)


@pytest.fixture(scope="module")
def like_qlq_c30():
    physical, fatigue, overall = ["p1", "p2", "p3", "p4", "p5"], ["f1", "f2", "f3"], ["g1", "g2"]
    return read(
        *(scale(link_id, 1, 2, 3, 4) for link_id in physical + fatigue),
        *(scale(link_id, *range(1, 8)) for link_id in overall),
        transformed("function", physical, "(1 - (%raw - 1) / 3) * 100"),
        transformed("fatigue", fatigue, "(%raw - 1) / 3 * 100"),
        transformed("overall", overall, "(%raw - 1) / 6 * 100"),
    )[0]


@pytest.mark.parametrize(
    ("raw", "scores"),
    [
        (
            {
                "p1": 1,
                "p2": 2,
                "p3": 2,
                "p4": 3,
                "p5": 1,
                "f1": 2,
                "f2": 3,
                "f3": 3,
                "g1": 5,
                "g2": 6,
            },
            {"function": 73.333333, "fatigue": 55.555556, "overall": 75},
        ),
        (
            {"p1": 2, "p3": 3, "p5": 4, "f1": 1, "f2": 1, "g2": 7},
            {"function": 33.333333, "fatigue": 0, "overall": 100},
        ),
        ({"p1": 4, "p2": 4, "f3": 4}, {}),
    ],
    ids=["all", "half", "under half"],
)
def test_a_transformed_scale_needs_half_its_answers(like_qlq_c30, raw, scores):
    sheet = answer(like_qlq_c30, {link_id: value - 1 for link_id, value in raw.items()})
    assert (sheet.scores, sheet.score) == (scores, None)


@pytest.fixture(scope="module")
def like_eq_5d():
    dimensions = ["walk", "wash", "work", "pain", "mood"]
    digits = " + ".join(f"{answers_to(each)}.weight().toString()" for each in dimensions)
    return read(
        *(scale(link_id, 1, 2, 3, 4, 5) for link_id in dimensions),
        item("today", "integer", extension=limits(minValue=0, maxValue=100)),
        calculated("profile", digits, "string"),
    )[0]


def test_a_profile_is_five_digits_and_never_a_sum(like_eq_5d):
    typed = {"walk": 0, "wash": 0, "work": 1, "pain": 2, "mood": 4, "today": 80}
    sheet = answer(like_eq_5d, typed)
    assert sheet.answers["profile"] == [{"valueString": "11235"}]
    assert (sheet.answers["today"], sheet.score) == ([{"valueInteger": 80}], None)
    assert "profile" not in answer(like_eq_5d, typed | {"pain": ""}).answers
    assert answer(like_eq_5d, typed | {"today": 101}).faults == {"today": "out_of_range"}
