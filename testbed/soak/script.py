"""What the hospital sends in a chapter, and what its patients do. The seed decides it all."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

from testbed import phones, plans
from testbed.soak import lives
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
CHANGING = 0.1  # of the patients: they have two surveys, and a message about themselves
ON_A_PLAN = 0.05  # of the other patients
# In messages a second. A chapter that is faster than this has to wait for the last event of a plan.
HIGHEST_RATE = 70
BATCHES_AMONG_REQUESTS, BATCH_SIZES = 0.03, (10, 100)
LONGEST_GAP = 0.3  # between a survey's messages, as a share of the chapter


@dataclass(frozen=True)
class Script:
    requests: list[list[Message]]
    answers: dict[str, tuple[str, bool]]  # by mobile number: its survey, and whether it is urgent
    lives: list[lives.Life]


def write(
    chance: random.Random, prefix: str, count: int, begins_at: datetime, first_phone: int = 0
) -> Script:
    """Write `count` messages. No two patients share a phone number, so it identifies a notice."""
    timed: list[tuple[float, Message]] = []
    script = Script([], {}, [])
    while (left := count - len(timed)) > 0:
        place = first_phone + len(timed)
        survey = _survey(prefix, place)
        number = survey["srvyDrawupNo"]
        [kinds] = chance.choices(list(SEQUENCES), list(SEQUENCES.values()))
        messages = [
            survey | {"msgType": kind, "msgId": f"{number}-{step}"}
            for step, kind in enumerate(kinds[:left])
        ]
        if left >= lives.MOST_MESSAGES and chance.random() < CHANGING:
            script.lives.append(lives.write(chance, messages[0], place))
            messages = script.lives[-1].messages
        elif left >= 2 and chance.random() < ON_A_PLAN:
            event_at = begins_at + timedelta(seconds=chance.random() * count / HIGHEST_RATE)
            messages = plans.write(survey, chance.choice(list(plans.STORIES)), event_at)
        elif len(messages) == 1 and chance.random() < ANSWERING:
            script.answers[phones.of_message(survey)] = (number, chance.random() < URGENT)
        moment = chance.random()
        for message in messages:
            timed.append((moment, message))
            moment += chance.choice([0, chance.uniform(0, LONGEST_GAP)])

    unsent = [message for _, message in sorted(timed, key=lambda entry: entry[0])]
    while unsent:
        size = chance.randint(*BATCH_SIZES) if chance.random() < BATCHES_AMONG_REQUESTS else 1
        script.requests.append(unsent[:size])
        del unsent[:size]
    return script


def _survey(prefix: str, place: int) -> Message:
    return {
        "srvyDrawupNo": f"{prefix}-{place}",
        "patNm": f"{prefix}-{place}",
        "patno": f"{prefix}-P{place:06}",
        "formCd": "PAIN01",
        "srvyNo": SURVEY_CODES[place % len(SURVEY_CODES)],
        "mblNo": phones.number(place),
    }
