"""From the first release to today's, in the manual's order, on large tables and under traffic."""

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

# Copies the one finished survey and its message, under negative ids. The keys hold by construction.
# It fills the first release's tables, so it must not follow later migrations.
FILL = """
SET session_replication_role = replica;
CREATE TEMP TABLE ids AS SELECT n, md5(n::text) AS key FROM generate_series(-{rows}, -1) AS n;
INSERT INTO inbox_message (id, box, topic, subject, payload, reference, owner_key, sender_key,
                           status, finished_at)
SELECT n, box, topic, key, payload, reference, owner_key, key, status, finished_at
FROM ids, inbox_message WHERE box = 'inbox';
INSERT INTO inbox_attempt (id, message_id, started_at, ended_at, outcome, cause, detail, calls)
SELECT n, n, now(), now(), 'COMPLETED', '', '', '[]' FROM ids;
INSERT INTO survey_guestaccount (id, patient_key, patient_number)
SELECT n, key, patient_number FROM ids, survey_guestaccount;
INSERT INTO survey_recipient (id, account_id, name, phone)
SELECT n, n, name, phone FROM ids, survey_recipient;
INSERT INTO survey_assignment (id, recipient_id, subject, number, newest_reference, form_id,
                               group_id, valid_for, consents, trace_context)
SELECT n, n, key, number, newest_reference, form_id, group_id, valid_for, consents, ''
FROM ids, survey_assignment;
INSERT INTO survey_task (assignment_id, status, expires_at)
SELECT n, status, expires_at FROM ids, survey_task;
INSERT INTO survey_notice (id, assignment_id, state, note, token, token_key, expires_at, refusals,
                           receipt, accepted_at, ended_at)
SELECT md5(key)::uuid, n, 'DELIVERED', '', token, key, expires_at, 0, key, now(), now()
FROM ids, survey_notice;
INSERT INTO survey_schedule (assignment_id, due_at, notice_id)
SELECT n, now(), md5(key)::uuid FROM ids
"""


def under_load(rows: int) -> bool:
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
            "PYTHONPATH": str(releases.unpack(releases.FIRST, Path(name))),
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
            report_stage(f"The first release, on {rows:,} rows")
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
    stack.sql(FILL.format(rows=rows))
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
