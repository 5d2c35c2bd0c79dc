"""The soak can fail: its judge sees each breach. `bin/drill --sabotage` causes them for real."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from testbed.soak import script
from testbed.soak.verdict import Evidence, breaches


def message(name, step, kind):
    return {"srvyDrawupNo": name, "patNm": name, "msgId": f"{name}-{step}", "msgType": kind}


def result(about, code, **more):
    return {**about, "resultId": f"{about['msgId']} {code}", "resultCd": code, **more}


def notice(name, at):
    return {"name": name, "recipientGroupingKey": f"{name} {at}", "at": at}


URGENT = message("urgent", 0, "SEND")
AT_ONCE = [message("at once", 0, "SEND"), message("at once", 1, "CANCEL")]
LATER = [message("later", 0, "SEND"), message("later", 1, "CANCEL")]
ANSWERED = result(URGENT, "ANSWERED", urgent=True)
REPORTED = [
    *(result(each, "REGISTERED") for each in (URGENT, AT_ONCE[0], LATER[0])),
    *(result(each, "CANCELLED") for each in (AT_ONCE[1], LATER[1])),
]
SOUND = Evidence(
    acknowledged=[(100, [URGENT, *AT_ONCE, LATER[0]]), (200, [LATER[1]])],
    answered={"urgent": True},
    results=[*REPORTED, ANSWERED, ANSWERED],
    notices=[notice("urgent", 101), notice("later", 201)],
    alerts=[{"message": "1 answer needs someone."}],
    registered=3,
    follow_ups=[True],
    dead_rows=0,
)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({}, None),
        ({"results": REPORTED}, "lost"),
        ({"results": [*REPORTED, ANSWERED, ANSWERED | {"resultId": "again"}]}, "doubled"),
        ({"notices": [*SOUND.notices, notice("urgent", 102)]}, "doubled"),
        ({"follow_ups": [True, True]}, "doubled"),
        ({"results": [*reversed(REPORTED), ANSWERED]}, "reordered"),
        ({"dead_rows": 1}, "dead"),
        ({"notices": [*SOUND.notices, notice("at once", 101)]}, "after a cancel"),
        ({"notices": [notice("urgent", 101), notice("later", 211)]}, "after a cancel"),
        ({"follow_ups": []}, "not followed up"),
        ({"follow_ups": [False]}, "not followed up"),
        ({"alerts": []}, "not followed up"),
    ],
)
def test_the_judge_finds_a_breach_and_nothing_else(change, found):
    assert list(+Counter(breaches(replace(SOUND, **change)))) == ([found] if found else [])


def test_a_seed_gives_the_same_mixed_load_with_each_survey_in_order():
    first, again = (script.written(random.Random(1), "S", 2000) for _ in range(2))
    messages = [each for request in first.requests for each in request]
    assert (first, len(messages)) == (again, 2000)
    assert {each["msgType"] for each in messages} == {"SEND", "CANCEL", "SUBMIT"}
    assert {len(request) > 1 for request in first.requests} == {*first.answers.values()} == {0, 1}
    steps = Counter()
    for each in messages:
        assert each["msgId"] == f"{each['srvyDrawupNo']}-{steps[each['srvyDrawupNo']]}"
        steps[each["srvyDrawupNo"]] += 1
