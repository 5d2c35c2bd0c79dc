"""What the drill's judge sees, and beyond it: cancels, answers, follow-ups, patients, plans."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import inf

from testbed import phones, plans
from testbed.judge import Json, judge
from testbed.soak import lives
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
    lives: Sequence[lives.Life]  # the patients who change, whom `lives` judges
    # What the operators' screens would show.
    registered: int  # without the time points of plans
    follow_ups: Sequence[bool]  # for each, whether it says that an alert has gone out
    dead_rows: int
    plans: Mapping[str, Json] = field(default_factory=dict)  # each order's status, by its number


def breaches(seen: Evidence) -> dict[str, int]:
    of_lives = {survey for life in seen.lives for survey in life.surveys}
    messages = [message for _, message in _about_plain_surveys(seen)]
    of_messages = [
        result
        for result in seen.results
        if result["resultCd"] != "ANSWERED"
        and result["srvyDrawupNo"] not in of_lives
        and result["srvyDrawupNo"] not in seen.plans
    ]
    verdict = judge(messages, of_messages, seen.registered - len(of_lives), seen.notices)

    of_answers = {each["resultId"]: each for each in seen.results if each["resultCd"] == "ANSWERED"}
    reported = Counter((each["srvyDrawupNo"], each["urgent"]) for each in of_answers.values())
    given = Counter(seen.answered.items())
    urgent = sum(seen.answered.values())
    alerted = min(sum(seen.follow_ups), sum(map(answers_in, seen.alerts)))
    found = {
        "lost": verdict.lost + (given - reported).total(),
        "doubled": verdict.doubled
        + (reported - given).total()
        + max(0, len(seen.follow_ups) - urgent),
        "reordered": verdict.reordered,
        "dead": max(verdict.dead, seen.dead_rows),
        "after a cancel": _after_a_cancel(seen),
        "not followed up": max(0, urgent - alerted),
    }
    changed = lives.breaches(
        seen.lives, seen.acknowledged, seen.results, seen.notices, IN_FLIGHT_SECONDS
    )
    on_plans = [x for _, each in seen.acknowledged for x in each if x.get("formCd") == plans.CODE]
    changed.update(plans.breaches(on_plans, seen.plans, seen.results, seen.notices))
    return {breach: found.get(breach, 0) + changed[breach] for breach in (*found, *changed)}


def _about_plain_surveys(seen: Evidence) -> list[tuple[float, Json]]:
    """List each message that is of no plan and of no life, with when it was acknowledged."""
    of_lives = {message["msgId"] for life in seen.lives for message in life.messages}
    return [
        (at, message)
        for at, request in seen.acknowledged
        for message in request
        if message["msgId"] not in of_lives and message.get("formCd") != plans.CODE
    ]


def _after_a_cancel(seen: Evidence) -> int:
    """Count the notices after a cancel. If one request held SEND and CANCEL, any notice counts."""
    history = defaultdict(list)
    for at, message in _about_plain_surveys(seen):
        history[phones.of_message(message)].append((at, message["msgType"]))
    too_late = {
        phone: steps[-1][0] + IN_FLIGHT_SECONDS if steps[0][0] < steps[-1][0] else 0
        for phone, steps in history.items()
        if steps[-1][1] == "CANCEL"
    }
    return sum(each["at"] > too_late.get(phones.of_notice(each), inf) for each in seen.notices)
