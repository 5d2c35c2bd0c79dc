"""Compares what intake acknowledged with what the hospital received and what was registered."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from testbed import phones

Json = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    accepted: int
    lost: int
    doubled: int
    reordered: int
    dead: int

    @property
    def is_clean(self) -> bool:
        return not (self.lost or self.doubled or self.reordered)


def judge(
    acknowledged: Sequence[Json],
    deliveries: Sequence[Json],
    registered: int,
    notices: Sequence[Json],
) -> Verdict:
    """`deliveries` is every result as it arrived; one that arrives again under its id is fine.

    Each survey must have a patient and a mobile number of its own.
    """
    results = list({result["resultId"]: result for result in deliveries}.values())
    codes = {result["msgId"]: result["resultCd"] for result in results}
    times_reported = Counter((result["srvyDrawupNo"], result["msgId"]) for result in results)
    times_sent = Counter((message["srvyDrawupNo"], message["msgId"]) for message in acknowledged)
    times_notified = Counter(phones.of_notice(notice) for notice in notices)

    by_subject = defaultdict(list)
    for message in acknowledged:
        if codes.get(message["msgId"]) != "FAILED":
            by_subject[message["srvyDrawupNo"]].append(message)
    lost = (times_sent - times_reported).total() + max(0, len(by_subject) - registered)
    doubled = (times_reported - times_sent).total() + max(0, registered - len(by_subject))
    doubled += len(notices) - len({notice["recipientGroupingKey"] for notice in notices})

    arrivals = defaultdict(list)
    for result in deliveries:
        arrivals[result["srvyDrawupNo"]].append(result["msgId"])
    reordered = 0
    for subject, messages in by_subject.items():
        kinds = [message["msgType"] for message in messages]
        place = {message["msgId"]: position for position, message in enumerate(messages)}
        order = [place[each] for each in arrivals[subject] if each in place]
        expected = dict(zip(place, _expected_codes(kinds), strict=True))
        acted_in_order = all(codes.get(each, code) == code for each, code in expected.items())
        reordered += order != sorted(order) or not acted_in_order
        notified = times_notified[phones.of_message(messages[0])]
        lost += kinds[-1] == "SEND" and not notified
        doubled += max(0, notified - kinds.count("SEND"))

    dead = sum(code == "FAILED" for code in codes.values())
    return Verdict(len(acknowledged), lost, doubled, reordered, dead)


def _expected_codes(kinds: list[str]) -> list[str]:
    """For a subject that starts with SEND, and has nothing after a SUBMIT."""
    later = {"SEND": "RESENT", "CANCEL": "CANCELLED", "SUBMIT": "SUBMITTED"}
    return ["REGISTERED", *(later[kind] for kind in kinds[1:])]
