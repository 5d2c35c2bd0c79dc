"""Patients with two surveys, who change their number, die or are merged while those are handled."""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from testbed import phones
from testbed.judge import Json
from testbed.wire import Message

CHANGES = ("UPDATE", "DECEASED", "MERGE")
MOST_MESSAGES = 4  # of one life


@dataclass(frozen=True)
class Life:
    sends: list[Message]
    change: Message
    messages: list[Message]  # all of them, in the order in which the hospital sends them

    @property
    def surveys(self) -> list[str]:
        return [send["srvyDrawupNo"] for send in self.sends]


def write(chance: random.Random, first: Message, place: int) -> Life:
    """Write a life that begins with the SEND `first`. Its new phone number is at `place + 1`."""
    name, kind = first["srvyDrawupNo"], chance.choice(CHANGES)
    second = first | {"srvyDrawupNo": f"{name}b", "msgId": f"{name}b-0"}
    change = {"msgType": kind, "patno": first["patno"], "msgId": f"{name}-change"}
    if kind == "UPDATE":
        change["mblNo"] = phones.number(place + 1)
        return Life([first, second], change, [first, second, change])
    if kind == "DECEASED":  # the death may even come before the dispatches
        messages = [first, second]
        messages.insert(chance.randrange(3), change)
        return Life([first, second], change, messages)
    # The second survey has the patient number that survives the merge, and the new phone number.
    second |= {"patno": f"{first['patno']}b", "mblNo": phones.number(place + 1)}
    change |= {"patno": second["patno"], "priorPatno": first["patno"]}
    cancel = first | {"msgType": "CANCEL", "patno": second["patno"], "msgId": f"{name}-1"}
    return Life([first, second], change, [first, second, change, cancel])


def breaches(
    lives: Sequence[Life],
    acknowledged: Sequence[tuple[float, Sequence[Json]]],
    results: Sequence[Json],
    notices: Sequence[Json],
    in_flight_seconds: float,
) -> Counter[str]:
    times = {message["msgId"]: at for at, request in acknowledged for message in request}
    last_results = {result["srvyDrawupNo"]: result for result in results}
    sent_at = defaultdict(list)
    for notice in notices:
        sent_at[phones.of_notice(notice)].append(notice["at"])

    found = Counter[str]()
    for life in lives:
        kind, old = life.change["msgType"], sent_at[phones.of_message(life.sends[0])]
        changed_at = times[life.change["msgId"]]
        came_first = changed_at <= times[life.sends[0]["msgId"]]
        late = sum(at > (0 if came_first else changed_at + in_flight_seconds) for at in old)
        found["after a death" if kind == "DECEASED" else "to an old number"] += late
        last = [last_results.get(survey, {}) for survey in life.surveys]
        if kind == "DECEASED":
            found["after a death"] += sum("has died" not in each.get("reason", "") for each in last)
        elif kind == "UPDATE":
            new = len(sent_at[phones.of_message(life.change)])
            found["lost"] += max(0, len(life.surveys) - new)
            found["doubled"] += max(0, new - len(life.surveys))
        else:
            if last[0].get("resultCd") != "CANCELLED":
                found["not merged"] += 1
            if not sent_at[phones.of_message(life.sends[1])]:
                found["lost"] += 1
    return found
