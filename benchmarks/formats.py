"""Intake under a profile, over one connection and with no worker running. Dispatches per second."""

from dataclasses import replace

from benchmarks import traffic
from benchmarks.lab import Lab
from standalone.ports import free_port, is_listened_on
from testbed import wire
from testbed.waiting import eventually

WARMING_REQUESTS = 2


def batches(lab: Lab, size: int, count: int) -> float:
    return _rate(lab, "web", wire.batch, size, count)


def frames(lab: Lab, count: int) -> float:
    return _rate(lab, "mllp", wire.frame, 1, count)


def _rate(lab: Lab, role: str, encode: wire.Writer, size: int, count: int) -> float:
    """Time requests that have an id for retries, so that each dispatch also stores a key."""
    ports = {"MLLP_PORT": str(lab.port), "PORT": str(free_port())} if role == "mllp" else {}
    lab = replace(lab, settings={"HOSPITAL_PROFILE": wire.PROFILE, **ports})
    total = count + WARMING_REQUESTS * size
    messages = traffic.messages(total, total)
    requests = [encode(str(n), messages[n : n + size]) for n in range(0, total, size)]
    database = lab.fresh()
    lab.flush()
    with lab.running(database, "ours", role):
        eventually(lambda: is_listened_on("127.0.0.1", lab.port), "intake")
        seconds = sum(traffic.send(lab.port, requests)[WARMING_REQUESTS:])
    if (stored := lab.sql(database, "SELECT count(*) FROM inbox_message")[0][0]) != total:
        raise RuntimeError(f"{role} stored {stored} of {total}")
    return count / seconds
