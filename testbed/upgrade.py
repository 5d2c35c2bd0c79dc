"""From a release to today's version, in the manual's order, on large tables and under traffic."""

import itertools
import secrets
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event

from standalone import servers
from standalone.ports import free_port
from standalone.supervisor import Supervisor
from testbed import releases
from testbed.judge import judge
from testbed.round import soon
from testbed.sender import Sender, stream
from testbed.stack import TIMERS, Stack, stop
from testbed.waiting import eventually

PER_SECOND, STAGE_MESSAGES, MOST_MESSAGES = 10, 60, 30_000
BACKGROUND_ROLES = ("worker", "beat")
REGISTERED = "SELECT count(*) FROM survey_assignment WHERE id > 0"
TEMPLATE = {"srvyDrawupNo": "OLD", "patno": "OLD", "formCd": "PAIN01", "mblNo": "010-0000-0001"}

# Copies a table's first row under negative ids, with whatever columns the release has.
# The keys hold by construction, so they are not checked.
COPY = """
SET session_replication_role = replica;
INSERT INTO {table}
SELECT copied.*
FROM (SELECT whole FROM {table} AS whole ORDER BY whole LIMIT 1) AS first,
     generate_series(-{rows}, -1) AS n, md5(n::text) AS key,
     jsonb_populate_record(first.whole, jsonb_build_object({changes})) AS copied
"""
CHANGES = {
    "inbox_message": "'id', n, 'subject', key, 'sender_key', key",
    "inbox_attempt": "'id', n, 'message_id', n",
    "survey_guestaccount": "'id', n, 'patient_key', key",
    "survey_recipient": "'id', n, 'account_id', n",
    "survey_assignment": "'id', n, 'recipient_id', n, 'subject', key",
    "survey_task": "'assignment_id', n",
    "survey_notice": "'id', key::uuid, 'assignment_id', n, 'token_key', key, 'receipt', key",
    "survey_schedule": "'assignment_id', n, 'notice_id', key::uuid",
}


def under_load(release: str, rows: int) -> bool:
    """Upgrade two webs at the default timers. The sender plays their load balancer."""
    keys = {name: secrets.token_hex(32) for name in ("SECRET_KEY", "ENCRYPTION_KEYS")}
    with (
        tempfile.TemporaryDirectory() as name,
        Supervisor(grace_seconds=300) as supervisor,
        Stack(0.05, True, **dict.fromkeys(TIMERS, ""), **keys) as stack,
    ):
        stack.environ |= {
            "NOTICE_MIN_INTERVAL_MINUTES": "0",  # its stream resends at once
            "DATABASE_URL": servers.start_postgres(supervisor, Path(name)),
            "REDIS_URL": servers.start_redis(supervisor, Path(name)),
            "PYTHONPATH": str(releases.unpack(release, Path(name))),
        }
        return _upgrade(stack, rows)
    return False  # it was interrupted


def _upgrade(stack: Stack, rows: int) -> bool:
    stack.command("migrate")
    stack.with_sample_forms()
    ports = [int(stack.environ["PORT"]), free_port()]
    webs = [_start_web(stack, port) for port in ports]
    others = [stack.spawn(role) for role in BACKGROUND_ROLES]
    _fill(stack, rows)

    sender, over, longest_waits = Sender(stack), Event(), [0.0]

    def report_stage(after: str) -> None:
        sent = len(sender.acknowledged)
        eventually(lambda: len(sender.acknowledged) > sent + STAGE_MESSAGES, "more traffic")
        print(
            f"{after}: the longest that a message waited was {longest_waits[-1]:.1f} s", flush=True
        )
        longest_waits.append(0)

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(_send, sender, ports, over, longest_waits)
        try:
            report_stage(f"The release, on {rows:,} rows")
            stack.environ["PYTHONPATH"], started = str(releases.CHECKOUT), time.monotonic()
            for process in (*webs, *others):
                stop(process)
            stack.command("migrate")
            print(f"Stopping and migrating took {time.monotonic() - started:.0f} s", flush=True)
            for role in BACKGROUND_ROLES:
                stack.spawn(role)
            for port in ports:
                _start_web(stack, port)
            report_stage("The upgrade")
        finally:
            over.set()
    sending.result()

    is_settled = soon(stack.is_settled, seconds=300)
    results, notices = stack.simulator.hospital.deliveries, stack.simulator.alimtalk.messages
    verdict = judge(sender.acknowledged, results, stack.sql(REGISTERED)[0][0] - 1, notices)
    held = is_settled and verdict.is_clean and not stack.rows("DEAD")
    print(verdict, "held" if held else f"FAILED\n{stack.log.read_text()[-3000:]}")
    return held


def _start_web(stack: Stack, port: int) -> subprocess.Popen[bytes]:
    web = stack.spawn("web", PORT=str(port))
    stack.wait_until_ready(f"http://127.0.0.1:{port}", web)
    return web


def _fill(stack: Stack, rows: int) -> None:
    stack.post(TEMPLATE).raise_for_status()
    eventually(lambda: stack.sql("SELECT 1 FROM survey_notice WHERE state = 'DELIVERED'"))
    for table, changes in CHANGES.items():
        stack.sql(COPY.format(table=table, rows=rows, changes=changes))
    stack.sql("VACUUM ANALYZE")
    stack.sql("CHECKPOINT")
    stack.simulator.reset(speed=0.05)


def _send(sender: Sender, ports: list[int], over: Event, longest_waits: list[float]) -> None:
    urls = itertools.cycle(f"http://127.0.0.1:{port}" for port in ports)

    def offer(message: dict[str, str]) -> bool:
        return sender.offer(message, next(urls))

    for message in stream("UP", MOST_MESSAGES, first=2):
        if over.wait(1 / PER_SECOND):
            return
        started = time.monotonic()
        eventually(partial(offer, message), "intake to accept")
        longest_waits[-1] = max(longest_waits[-1], time.monotonic() - started)
