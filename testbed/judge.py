"""Compares what intake acknowledged with what the hospital received and what was registered."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from testbed import phones

Json = dict[str, Any]

LATER_CODES = {"SEND": "RESENT", "CANCEL": "CANCELLED", "SUBMIT": "SUBMITTED"}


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
    """Count the harm done. A result may be among the `deliveries` again, under the same id.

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
        if not _is_in_order(messages, arrivals[subject], codes):
            reordered += 1
        kinds = [message["msgType"] for message in messages]
        notified = times_notified[phones.of_message(messages[0])]
        if kinds[-1] == "SEND" and not notified:
            lost += 1
        doubled += max(0, notified - kinds.count("SEND"))

    dead = sum(code == "FAILED" for code in codes.values())
    return Verdict(len(acknowledged), lost, doubled, reordered, dead)


def _is_in_order(messages: list[Json], arrived_ids: list[str], codes: dict[str, str]) -> bool:
    """Tell whether a subject's messages were acted on, and reported, in the order of sending.

    The subject starts with a SEND, and has nothing after a SUBMIT.
    """
    ids = [message["msgId"] for message in messages]
    expected = ["REGISTERED", *(LATER_CODES[message["msgType"]] for message in messages[1:])]
    acted_in_order = all(
        codes.get(id, code) == code for id, code in zip(ids, expected, strict=True)
    )
    places = [ids.index(id) for id in arrived_ids if id in ids]
    return acted_in_order and places == sorted(places)
