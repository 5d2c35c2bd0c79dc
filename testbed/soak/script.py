"""What the hospital sends in a chapter, and what its patients do. The seed decides it all."""

import random
from dataclasses import dataclass

from testbed.wire import Message

SURVEY_CODES = ("SOAK-A", "SOAK-B", "SOAK-C")
SEQUENCES = {
    ("SEND",): 55,
    ("SEND", "SEND"): 10,
    ("SEND", "CANCEL"): 20,
    ("SEND", "CANCEL", "SEND"): 10,
    ("SEND", "SEND", "SUBMIT"): 5,
}
ANSWERING, URGENT = 0.15, 0.1  # of those with one SEND, and of the answers
BATCHES_AMONG_REQUESTS, BATCH_SIZES = 0.03, (10, 100)
LONGEST_GAP = 0.3  # between a survey's messages, as a share of the chapter


@dataclass(frozen=True)
class Script:
    requests: list[list[Message]]
    answers: dict[str, bool]  # by survey: whether it is urgent


def written(chance: random.Random, prefix: str, count: int) -> Script:
    """A survey's number is also its patient's name, by which her notice is known."""
    timed: list[tuple[float, Message]] = []
    answers: dict[str, bool] = {}
    while len(timed) < count:
        [kinds] = chance.choices(list(SEQUENCES), list(SEQUENCES.values()))
        kinds, moment = kinds[: count - len(timed)], chance.random()
        survey = _survey(prefix, len(timed))
        number = survey["srvyDrawupNo"]
        for step, kind in enumerate(kinds):
            timed.append((moment, survey | {"msgType": kind, "msgId": f"{number}-{step}"}))
            moment += chance.choice([0, chance.uniform(0, LONGEST_GAP)])
        if len(kinds) == 1 and chance.random() < ANSWERING:
            answers[number] = chance.random() < URGENT

    left = [message for _, message in sorted(timed, key=lambda entry: entry[0])]
    requests = []
    while left:
        size = chance.randint(*BATCH_SIZES) if chance.random() < BATCHES_AMONG_REQUESTS else 1
        requests.append(left[:size])
        del left[:size]
    return Script(requests, answers)


def _survey(prefix: str, place: int) -> Message:
    return {
        "srvyDrawupNo": f"{prefix}-{place}",
        "patNm": f"{prefix}-{place}",
        "patno": f"{prefix}-P{place // 3:06}",
        "formCd": "PAIN01",
        "srvyNo": SURVEY_CODES[place % len(SURVEY_CODES)],
        "mblNo": f"010-0000-{place % 7000:04}",
    }
