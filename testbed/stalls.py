"""The drill's faults in which nothing is down, and yet work could come to a halt."""

import json

from simulator.faults import Fault
from testbed.round import Round, soon

# As 2 s and 3 s are to the usual timeout of 10 s.
SLOW_FROM_SECONDS, CALL_SECONDS = 0.2, 0.3
POISONED = {"srvyDrawupNo": "POISONED", "patno": "POISONED", "formCd": "PAIN01", "sendYn": "N"}


def slow_hospital(round: Round) -> None:
    """Keep the hospital slow until all the work is done."""
    stack, conditions = round.stack, set()

    def is_done() -> bool:
        conditions.add(stack.http.get("/health").json().get("services", {}).get("results"))
        return stack.is_drained()

    stack.simulator.faults |= {
        service: Fault("slow", seconds=CALL_SECONDS) for service in ("lookups", "results")
    }
    round.sender.send(round.messages)
    round.demand(soon(is_done, seconds=300), "the work getting done")
    round.demand("slow" in conditions and "away" not in conditions, "shown as slow, never as away")


def poisoned_result(round: Round) -> None:
    """Add a survey whose first result always gets HTTP 500, and erase it before the verdict."""
    stack, hospital = round.stack, round.stack.simulator.hospital

    def status() -> dict:
        return dict(json.loads(stack.command("inbox_status", "--json").stdout))

    def its_codes() -> list[str]:
        return [each["resultCd"] for each in hospital.results if each["srvyDrawupNo"] == "POISONED"]

    stack.simulator.faults["results"] = Fault("fail", only="NOTICE_SKIPPED")
    for message in (POISONED, POISONED | {"msgType": "CANCEL"}):
        stack.post(message).raise_for_status()
    round.sender.send(round.messages, over=round.seconds)
    others_are_done = soon(lambda: len(hospital.results) == len(round.messages), seconds=120)
    round.demand(others_are_done and not its_codes(), "only its own survey waiting")
    seen = status()
    round.demand(seen["oldest_open_seconds"] > round.seconds / 2, "its age showing")

    stack.command("inbox_give_up", str(seen["oldest_open"]["results"]), "--reason", "A drill")
    round.demand(soon(lambda: its_codes() == ["CANCELLED"]), "the result behind it going on")
    round.demand(soon(stack.is_drained) and status()["outbox"]["DEAD"] == 1, "it being DEAD")
    stack.command("erase_patient", POISONED["patno"])
    hospital.deliveries[:] = (d for d in hospital.deliveries if d["srvyDrawupNo"] != "POISONED")
