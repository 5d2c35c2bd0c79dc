"""The drill's faults for the seventh guarantee: every urgent answer reaches a person.

Its patients are extra ones, and are erased before the verdict.
"""

import time
from contextlib import suppress

import httpx

from testbed.disruptions import Disruption
from testbed.round import Round, soon
from testbed.waiting import eventually

REPEAT_SECONDS, ALERT_WITHIN_SECONDS = 3, 10
CANNOT_WALK = {"q1": "1", "q3": "0", "q4": "3"}
# The first shows the usual speed. The others answer in the fault, and the last comes too late.
PATIENTS = [f"URGENT-{n}" for n in range(5)]
FOLLOW_UPS = "SELECT id FROM survey_followup WHERE assignment_id IS NOT NULL"
TAKE_ON = "UPDATE survey_followup SET taken_at = now(), taken_by = 'the drill'"


def answers_through(disruption: Disruption, round: Round) -> None:
    stack, alerts = round.stack, round.stack.simulator.alerts
    first, *others = _links(round)

    answered_at = time.monotonic()
    _answer(round, first)
    is_alerted = soon(lambda: bool(alerts)) and time.monotonic() - answered_at
    round.demand(0 < is_alerted < ALERT_WITHIN_SECONDS, "an alert within 10 s")
    with disruption(stack):
        for link in others:
            _answer(round, link)
        round.sender.send(round.messages, over=round.seconds)
    round.ended_at = time.monotonic()

    ids = [pk for (pk,) in stack.sql(FOLLOW_UPS)]
    round.demand(len(ids) == len(PATIENTS), "one follow-up for each urgent answer")

    def heard(words: str) -> int:
        return sum(words in alert["message"] for alert in list(alerts))

    round.demand(soon(lambda: all(heard(f"/followup/{pk}/") for pk in ids)), "an alert for each")
    round.demand(soon(lambda: heard(f"{len(ids)} answers") > 1), "the alert repeating")
    round.demand(not any(map(heard, (*PATIENTS, "0000-0001", "walk"))), "no patient in an alert")
    _remove_patients(round)


def _links(round: Round) -> list[str]:
    stack, notices = round.stack, round.stack.simulator.alimtalk.messages
    sends = [
        dict.fromkeys(("srvyDrawupNo", "patno", "patNm"), patient)
        | {"formCd": "PAIN01", "mblNo": "010-0000-0001"}
        for patient in PATIENTS
    ]
    for message in sends:
        stack.post(message).raise_for_status()
    eventually(lambda: len(notices) == len(PATIENTS), "their notices")
    stack.post(sends[-1] | {"msgType": "CANCEL"}).raise_for_status()
    eventually(stack.is_drained, "the cancel")
    return [notice["url"] for notice in sorted(notices, key=lambda notice: notice["name"])]


def _answer(round: Round, link: str) -> None:
    """She tries until the page says what became of it, and then taps once more."""

    def is_told() -> bool:
        with suppress(httpx.TransportError):
            return round.stack.http.post(link, data=CANNOT_WALK).status_code in (303, 410)
        return False

    for _ in range(2):
        eventually(is_told, "her page")


def _remove_patients(round: Round) -> None:
    stack, simulator = round.stack, round.stack.simulator
    stack.sql(TAKE_ON)
    round.demand(soon(stack.is_drained), "the alerts ending once they are taken on")
    stack.sql("DELETE FROM survey_followup")
    erase = "from django.core.management import call_command as run\n"
    stack.command("shell", "-c", f"{erase}for each in {PATIENTS}: run('erase_patient', each)")
    eventually(stack.is_settled, "the last notices")
    results, notices = simulator.hospital.deliveries, simulator.alimtalk.messages
    results[:] = (each for each in results if each["srvyDrawupNo"] not in PATIENTS)
    notices[:] = (each for each in notices if each["name"] not in PATIENTS)
