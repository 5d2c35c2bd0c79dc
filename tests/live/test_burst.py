"""The whole path, with real processes and sockets."""

import json
import re
import socket
import subprocess
from collections import Counter
from urllib.parse import urlsplit

import pytest
import redis

from simulator import burst
from simulator.faults import Fault
from standalone import programs
from testbed.stack import INTAKE, KEY
from testbed.waiting import eventually
from tests.driving import MESSAGE


def test_the_burst_is_registered_once_each_and_its_failures_can_be_mended(running):
    hospital, messages = running.simulator.hospital, burst.messages()
    hospital.speed = 0.3
    ids = burst.send(running.url + INTAKE, KEY, messages, progress=False)
    eventually(lambda: len(hospital.results) == 273, "273 results")

    statuses = [running.http.get(f"/api/legacy/messages/{id}").json() for id in ids]
    assert Counter((each["status"], each["attempts"]) for each in statuses) == {
        ("COMPLETED", 0): 244,
        ("DEAD", 5): 29,
    }
    assert running.sql("SELECT count(*) FROM inbox_attempt WHERE outcome = 'FAILED'") == [(29 * 5,)]
    assert running.sql("SELECT count(*) FROM survey_assignment") == [(244,)]
    assert {each["msgId"] for each in hospital.results} == {each["msgId"] for each in messages}
    assert hospital.lookups.total() == 6

    (running.folder / "more.csv").write_text("formCd;title;grpCd\nPAIN07;Pain at night;ONC\n")
    assert "29 DEAD" in running.command("import_forms", "more.csv").stdout
    running.command("inbox_requeue", "--all-dead")
    eventually(lambda: len(hospital.results) == 273 + 29, "29 more results")
    assert Counter(each["resultCd"] for each in hospital.results) == {
        "REGISTERED": 273,
        "FAILED": 29,
    }
    assert json.loads(running.command("inbox_status", "--json").stdout)["inbox"]["COMPLETED"] == 273


def test_a_waiting_send_is_not_overtaken_while_other_subjects_flow(running):
    simulator = running.simulator
    simulator.reset(speed=0)
    simulator.faults["lookups"] = Fault("fail", only="STUCK")
    for fields in ({"srvyNo": "STUCK"}, {"msgType": "SUBMIT"}, {"srvyDrawupNo": "S-2"}):
        running.post(MESSAGE | fields)
    eventually(lambda: simulator.hospital.results)
    simulator.faults["lookups"] = Fault()
    eventually(lambda: len(simulator.hospital.results) == 3)
    assert [(each["srvyDrawupNo"], each["resultCd"]) for each in simulator.hospital.results] == [
        ("S-2", "REGISTERED"),
        ("S-1", "REGISTERED"),
        ("S-1", "SUBMITTED"),
    ]


def in_chunks(body):
    return (body[start : start + 1000] for start in range(0, len(body), 1000))


@pytest.mark.parametrize("framing", [bytes, in_chunks])
@pytest.mark.parametrize(
    ("memo", "status"),
    [('"' + "m" * 250_000 + '"', 200), ('"' + "m" * 3_000_000 + '"', 413), ("[" * 100_000, 400)],
    ids=["large", "too large", "too deep"],
)
def test_limits_and_chunks_over_a_real_socket(running, framing, memo, status):
    body = f'{json.dumps(MESSAGE)[:-1]}, "memo": {memo}}}'.encode()
    answer = running.http.post(
        INTAKE, content=framing(body), headers={"Content-Type": "application/json"}
    )
    assert (answer.status_code, "error" in answer.json()) == (status, status != 200)


def test_a_body_declared_too_large_is_refused_before_it_is_sent(running):
    with socket.create_connection(("127.0.0.1", urlsplit(running.url).port), timeout=60) as client:
        head = f"POST {INTAKE} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {KEY}\r\n"
        client.sendall(f"{head}Content-Length: 9000000000\r\n\r\n".encode())
        assert client.recv(100).startswith(b"HTTP/1.1 413")


def test_the_database_and_redis_hold_no_personal_data(running):
    eventually(running.is_drained)
    dump = subprocess.check_output([programs.path_of("pg_dump"), running.setting("DATABASE_URL")])
    # Left in hex, ciphertext could spell a patient's number by chance.
    dump = re.sub(rb"\\\\x([0-9a-f]+)", lambda column: bytes.fromhex(column[1].decode()), dump)
    with redis.Redis.from_url(running.setting("REDIS_URL")) as client:
        client.config_set("rdbcompression", "no")
        client.save()
    in_redis = (running.home / "dump.rdb").read_bytes()
    assert (b"PAIN07" in dump, b"lookup" in in_redis) == (True, True)
    for secret in ("Sample patient", "홍길동", "70000002", "00012345", "1000001234", "DEMO-0002"):
        for form in (secret.encode(), secret.encode().hex().encode(), json.dumps(secret).encode()):
            assert form not in dump + in_redis
