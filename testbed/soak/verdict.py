"""What the drill's judge sees, and beyond it: cancels, answers, follow-ups and DEAD rows."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from testbed.judge import Json, judge
from testbed.urgent import answers_in

# A notice that had passed its last check may still be on its way, from a worker that is frozen.
IN_FLIGHT_SECONDS = 10


@dataclass(frozen=True)
class Evidence:
    acknowledged: Sequence[tuple[float, Sequence[Json]]]  # each request, with when it was
    answered: Mapping[str, bool]  # by survey: whether it was urgent
    results: Sequence[Json]
    notices: Sequence[Json]
    alerts: Sequence[Json]
    # What the operators' screens would show.
    registered: int
    follow_ups: Sequence[bool]  # for each, whether it says that an alert has gone out
    dead_rows: int


def breaches(seen: Evidence) -> dict[str, int]:
    messages = [message for _, request in seen.acknowledged for message in request]
    of_messages = [result for result in seen.results if result["resultCd"] != "ANSWERED"]
    verdict = judge(messages, of_messages, seen.registered, seen.notices)

    of_answers = {each["resultId"]: each for each in seen.results if each["resultCd"] == "ANSWERED"}
    reported = Counter((each["srvyDrawupNo"], each["urgent"]) for each in of_answers.values())
    given = Counter(seen.answered.items())
    urgent = sum(seen.answered.values())
    alerted = min(sum(seen.follow_ups), sum(map(answers_in, seen.alerts)))
    return {
        "lost": verdict.lost + (given - reported).total(),
        "doubled": verdict.doubled
        + (reported - given).total()
        + max(0, len(seen.follow_ups) - urgent),
        "reordered": verdict.reordered,
        "dead": max(verdict.dead, seen.dead_rows),
        "after a cancel": _after_a_cancel(seen),
        "not followed up": max(0, urgent - alerted),
    }


def _after_a_cancel(seen: Evidence) -> int:
    """A survey that was cancelled in the request that first sent it must get no notice at all."""
    history = defaultdict(list)
    for at, request in seen.acknowledged:
        for message in request:
            history[message["patNm"]].append((at, message["msgType"]))
    too_late = {
        name: steps[-1][0] + IN_FLIGHT_SECONDS if steps[0][0] < steps[-1][0] else 0
        for name, steps in history.items()
        if steps[-1][1] == "CANCEL"
    }
    return sum(
        each["at"] > too_late[each["name"]] for each in seen.notices if each["name"] in too_late
    )
