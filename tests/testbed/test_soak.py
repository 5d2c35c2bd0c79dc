"""The soak can fail: its judge sees each breach. `bin/drill --sabotage` causes them for real."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from django.utils import timezone

from testbed import phones, plans
from testbed.soak import lives, script
from testbed.soak.verdict import Evidence, breaches


def message(name, step, kind):
    return {"srvyDrawupNo": name, "mblNo": name, "msgId": f"{name}-{step}", "msgType": kind}


def result(about, code, **more):
    return {**about, "resultId": f"{about['msgId']} {code}", "resultCd": code, **more}


def notice(name, at):
    return {"recipientNo": name, "recipientGroupingKey": f"{name} {at}", "at": at}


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
    lives=[],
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


def life_of(kind):
    first = message("life", 0, "SEND") | {"patno": "P", "mblNo": phones.number(0)}
    written = (lives.write(random.Random(seed), first, 0) for seed in range(99))
    return next(
        each for each in written if each.change["msgType"] == kind and each.messages[0] is first
    )


OLD, NEW = (phones.number(place).replace("-", "") for place in (0, 1))
DIED = {"resultCd": "CANCELLED", "reason": "The survey is closed: the patient has died."}


@pytest.mark.parametrize(
    ("kind", "last_result", "sent", "found"),
    [
        ("UPDATE", {}, [(OLD, 50), (NEW, 101), (NEW, 102)], None),
        ("UPDATE", {}, [(OLD, 111), (NEW, 101), (NEW, 102)], "to an old number"),
        ("UPDATE", {}, [(OLD, 50), (NEW, 101)], "lost"),
        ("UPDATE", {}, [(NEW, 101), (NEW, 102), (NEW, 103)], "doubled"),
        ("DECEASED", DIED, [(OLD, 50)], None),
        ("DECEASED", DIED, [(OLD, 111)], "after a death"),
        ("DECEASED", {"reason": "She has declined."}, [], "after a death"),
        ("MERGE", {"resultCd": "CANCELLED"}, [(NEW, 50)], None),
        ("MERGE", {"resultCd": "FAILED"}, [(NEW, 50)], "not merged"),
    ],
)
def test_the_judge_follows_a_patient_who_changes(kind, last_result, sent, found):
    life = life_of(kind)
    acknowledged = [(10, life.messages), (100, [life.change])]
    results = [{"srvyDrawupNo": survey, **last_result} for survey in life.surveys]
    breached = lives.breaches([life], acknowledged, results, [notice(*each) for each in sent], 10)
    assert list(+breached) == ([found] if found else [])


def test_a_seed_gives_the_same_mixed_load_with_each_survey_in_order():
    now = timezone.now()
    first, again = (script.write(random.Random(1), "S", 2000, now) for _ in range(2))
    messages = [each for request in first.requests for each in request]
    assert (first, len(messages)) == (again, 2000)
    assert {each["msgType"] for each in messages} == {"SEND", "CANCEL", "SUBMIT", *lives.CHANGES}
    assert plans.CODE in {each.get("formCd") for each in messages}
    assert {len(request) > 1 for request in first.requests} == {0, 1}
    assert {is_urgent for _, is_urgent in first.answers.values()} == {0, 1}
    steps = Counter()
    for each in (each for each in messages if "srvyDrawupNo" in each):
        assert each["msgId"] == f"{each['srvyDrawupNo']}-{steps[each['srvyDrawupNo']]}"
        steps[each["srvyDrawupNo"]] += 1
