"""Intake alone and the queue alone, ours and the peers'. Each returns messages per second."""

import time
from dataclasses import replace

from benchmarks import traffic
from benchmarks.lab import Lab
from standalone.ports import free_port, is_listened_on
from testbed import wire
from testbed.stack import INTAKE
from testbed.waiting import eventually

PROCESSES = 2
WARMING_REQUESTS = 2
# The fastest settings that we know for each.
MANY_SUBJECTS: dict[str, dict[str, float]] = {
    "ours": {},
    "procrastinate": {"concurrency": 8, "polling": 0.1},
    "textbook": {"prefetch": 4},
    "dbos": {"concurrency": 64, "polling": 0.05},
    "pgqueuer": {"batch": 50, "limit": 0},
}
ONE_SUBJECT: dict[str, dict[str, float]] = {
    "ours": {},
    "procrastinate": {"concurrency": 1, "polling": 1},
    "dbos": {"concurrency": 1, "polling": 0.005},
    "pgqueuer": {"batch": 1, "limit": 1},
}
STORED = {
    "ours": "inbox_message WHERE status = 'RECEIVED' AND due_at IS NOT NULL",
    "procrastinate": "procrastinate_jobs",
    "textbook": "benchmarks_textbookrow",
    "dbos": "dbos.workflow_status",
    "pgqueuer": "pgqueuer",
}

DONE = "SELECT count(*) / 4 FROM benchmarks_effect"
ONCE_AND_IN_ORDER = """
SELECT count(*), count(DISTINCT sequence), count(*) FILTER (WHERE sequence <= previous),
       extract(epoch FROM max(at) - min(at))
FROM (
    SELECT sequence, at, lag(sequence) OVER (PARTITION BY subject ORDER BY id) AS previous
    FROM benchmarks_effect WHERE part = 0
) AS effects
"""


def drain(
    lab: Lab,
    contender: str,
    count: int,
    subjects: int,
    tuning: dict[str, float],
    database: str = "",
) -> float:
    """Time a drain from its first effect to its last, so that no start-up is counted."""
    database = database or lab.fresh()
    lab.flush()
    lab.sql(database, "TRUNCATE benchmarks_effect")
    lab.run(database, contender, "load", count=count, subjects=subjects)
    lab.sql(database, "ANALYZE")
    with lab.running(database, contender, "work", processes=PROCESSES, **tuning):
        deadline = time.monotonic() + 300
        while lab.sql(database, DONE)[0][0] < count and time.monotonic() < deadline:
            time.sleep(1)  # seldom, since looking costs the contender processor time
    done, distinct, out_of_order, seconds = lab.sql(database, ONCE_AND_IN_ORDER)[0]
    if (done, distinct, out_of_order) != (count, count, 0):
        raise RuntimeError(f"{contender}: {done=}, {distinct=}, {out_of_order=} of {count}")
    return (count - 1) / float(seconds)


def intake(
    lab: Lab, contender: str, database: str = "", count: int = 4000, connections: int = 16
) -> float:
    """Time intake, with no worker running."""
    database = database or lab.fresh()
    path, prefix = INTAKE if contender == "ours" else "/api/peer", f"I{time.time_ns()}"
    stored = f"SELECT count(*) FROM {STORED[contender]}"
    lab.flush()
    with lab.running(database, contender, "web"):
        eventually(lambda: is_listened_on("127.0.0.1", lab.port), "the web server")
        traffic.post(lab.port, path, traffic.messages(1, 1, f"first {prefix}"), connections=1)
        traffic.post(lab.port, path, traffic.messages(300, 300, f"warm {prefix}"), connections=16)
        before = lab.sql(database, stored)[0][0]
        bodies = traffic.messages(count, count, prefix)
        started = time.perf_counter()
        traffic.post(lab.port, path, bodies, connections)
        seconds = time.perf_counter() - started
    if (added := lab.sql(database, stored)[0][0] - before) != count:
        raise RuntimeError(f"{contender} stored {added} of {count}")
    return count / seconds


def intake_under_a_profile(lab: Lab, role: str, size: int, count: int) -> float:
    """Time requests of `size` dispatches on one connection. Their ids each store a key too."""
    encode = wire.frame if role == "mllp" else wire.batch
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
