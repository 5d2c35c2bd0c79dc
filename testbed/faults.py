"""The drill's faults. Each sends the stream through a disruption, and returns when that is over."""

import json
import random
import signal
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import redis

from simulator.faults import Fault, Mode
from standalone.ports import free_port
from testbed import cut_off, starvation
from testbed.disruptions import Disruption, frozen, kept_dead, misbehaving
from testbed.round import Round, soon
from testbed.stack import TIMERS
from testbed.starvation import database_refusing, out_of_connections, read_only
from testbed.waiting import eventually

# As 2 s and 3 s are to the usual timeout of 10 s.
SLOW_FROM_SECONDS, CALL_SECONDS = 0.2, 0.3
POISONED = {"srvyDrawupNo": "POISONED", "patno": "POISONED", "formCd": "PAIN01", "sendYn": "N"}
# The faults run into these limits, which must therefore be short.
SHORT_LIMITS = {
    "INBOX_LEASE_SECONDS": "6",
    "HTTP_TIMEOUT_SECONDS": "1",
    "DATABASE_TIMEOUT_SECONDS": "2",
    "BREAKER_SLOW_SECONDS": str(SLOW_FROM_SECONDS),
    "WEB_READ_SECONDS": str(starvation.READ_SECONDS),
}
SECONDS = {name: float(seconds) for name, seconds in (TIMERS | SHORT_LIMITS).items()}
RETRY_SCHEDULE = SECONDS["INBOX_RETRY_SECONDS"] * (1 + 2 + 4 + 8) * 1.5
RESUME_WITHIN = (
    SECONDS["HTTP_TIMEOUT_SECONDS"]
    + SECONDS["BREAKER_OPEN_SECONDS"]
    + 2 * SECONDS["INBOX_SWEEP_SECONDS"]
)


def hospital_away(disruption: Disruption, round: Round) -> None:
    while_sending(disruption, round)
    round.ended_at = time.monotonic()
    eventually(lambda: round.stack.simulator.hospital.lookups, "the first lookup")
    round.demand(time.monotonic() - round.ended_at <= RESUME_WITHIN, "resuming in time")


def while_sending(disruption: Disruption, round: Round) -> None:
    with disruption(round.stack):
        round.sender.send(round.messages, over=round.seconds)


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


def redis_away(disruption: Disruption, round: Round) -> None:
    before, during, after = round.in_thirds()
    round.sender.send(before, over=round.seconds / 2)
    with disruption(round.stack):
        round.sender.send(during, over=round.seconds / 2)
    round.ended_at = time.monotonic()
    round.sender.send(after)
    seconds = round.sender.seconds
    usual, now = seconds[: len(before)], seconds[len(before) : -len(after)]
    round.demand(set(round.sender.statuses) == {200}, "intake answering 200")
    round.demand(statistics.median(now) < 2 * statistics.median(usual) + 0.01, "intake's median")


def redis_flushed(round: Round) -> None:
    with redis.Redis.from_url(round.stack.setting("REDIS_URL")) as client:
        for start in range(0, len(round.messages), 5):
            round.sender.send(round.messages[start : start + 5])
            client.flushall()
    round.demand(set(round.sender.statuses) == {200}, "intake answering 200")


def postgres_away(disruption: Disruption, round: Round) -> None:
    before, during, after = round.in_thirds()
    round.sender.send(before)
    with disruption(round.stack):
        until = time.monotonic() + round.seconds
        while time.monotonic() < until:
            round.sender.offer(during[0])
            time.sleep(0.2)
    round.ended_at = time.monotonic()
    round.demand(set(round.sender.statuses[len(before) :]) == {503}, "503 and nothing else")
    round.demand(max(round.sender.seconds[len(before) :]) < 8, "answering within seconds")
    round.sender.send(during + after)


def random_kills(round: Round) -> None:
    stack, chance = round.stack, random.Random(273)
    victims = [name for name in stack.programs() if name.startswith(("web", "beat", "worker"))]
    # Slow services keep messages in the workers' hands, where a kill matters.
    slow = {service: Fault("slow", seconds=0.2) for service in ("lookups", "results", "alimtalk")}
    killed = set()
    with misbehaving(stack, **slow), ThreadPoolExecutor() as pool:
        sending = pool.submit(round.sender.send, round.messages, over=2 * round.seconds)
        for victim in chance.sample(victims, len(victims)) * (2 if round.seconds > 10 else 1):
            time.sleep(chance.uniform(0.5, 3))
            killed.add(stack.programs()[victim])
            stack.signal(victim, signal.SIGKILL, children=chance.random() < 0.5)
        sending.result()
    round.ended_at = time.monotonic()
    # The work may be done before the last victim is back, and the next fault needs them all.
    eventually(lambda: killed.isdisjoint(stack.programs().values()), "the victims' restart")
    stack.wait_until_ready(stack.url, stack.process)


def lethal_message(round: Round) -> None:
    first = round.messages[0]
    lethal = {name: f"{first[name]}-lethal" for name in ("srvyDrawupNo", "msgId", "patno")}
    round.expected_dead = 1
    round.sender.send([first | lethal | {"srvyNo": "LETHAL"}, *round.messages])


def switching_back_and_forth(round: Round) -> None:
    """Two webs with the switch set differently, as in the middle of a rolling restart."""
    port = free_port()
    url, chance = f"http://127.0.0.1:{port}", random.Random(273)
    with round.stack.beside("web", PORT=str(port), INBOX_ENABLED="false") as web:
        round.stack.wait_until_ready(url, web)
        for message in round.messages:
            round.sender.send([message], url=chance.choice(["", url]))


def second_node(round: Round) -> None:
    with round.stack.beside("beat"), round.stack.beside("worker"):
        round.sender.send(round.messages, over=round.seconds + 8)


def _hospital(mode: Mode) -> Disruption:
    return partial(misbehaving, lookups=Fault(mode), results=Fault(mode))


def _service_failing(**faults: Fault) -> Callable[[Round], None]:
    return partial(while_sending, partial(misbehaving, **faults))


# The name, the fault, and whether it is in the short form.
FAULTS: list[tuple[str, Callable[[Round], None], bool]] = [
    ("Hospital answers 500", partial(hospital_away, _hospital("fail")), True),
    ("Hospital refuses", partial(hospital_away, lambda s: s.simulator.switched_off()), False),
    ("Hospital hangs", partial(hospital_away, _hospital("hang")), True),
    ("Hospital is slow", slow_hospital, True),
    ("One result is poisoned", poisoned_result, True),
    ("Results down", _service_failing(results=Fault("fail")), False),
    ("Results' answers lost", _service_failing(results=Fault("lose-answer")), True),
    ("Notices' answers lost", _service_failing(alimtalk=Fault("lose-answer", only="POST")), True),
    ("Redis killed", partial(redis_away, partial(kept_dead, program="redis")), True),
    ("Redis flushed", redis_flushed, True),
    ("Redis frozen", partial(redis_away, partial(frozen, program="redis")), True),
    ("PostgreSQL killed", partial(postgres_away, partial(kept_dead, program="postgres")), True),
    ("PostgreSQL frozen", partial(postgres_away, partial(frozen, program="postgres")), True),
    ("PostgreSQL read-only", partial(database_refusing, read_only), True),
    ("PostgreSQL out of connections", partial(database_refusing, out_of_connections), False),
    ("Stalled clients", starvation.stalled_clients, True),
    ("Web, workers and beat killed", random_kills, True),
    ("Web killed amid batches", partial(cut_off.killed_in_the_middle, cut_off.HTTP), True),
    ("MLLP killed amid frames", partial(cut_off.killed_in_the_middle, cut_off.MLLP), True),
    ("A message kills its worker", lethal_message, True),
    ("Rollback switch on and off", switching_back_and_forth, True),
    ("Two beats, two worker nodes", second_node, True),
]
# The same for patients on a plan, whose event comes while the fault lasts.
PLAN_FAULTS: list[tuple[str, Callable[[Round], None], bool]] = [
    ("Plans: programs killed", random_kills, True),
    (
        "Plans: PostgreSQL killed",
        partial(postgres_away, partial(kept_dead, program="postgres")),
        False,
    ),
    (
        "Plans: notices' answers lost",
        _service_failing(alimtalk=Fault("lose-answer", only="POST")),
        False,
    ),
    ("Plans: two beats, two nodes", second_node, False),
]
