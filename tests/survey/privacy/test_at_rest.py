import json
import re
import subprocess

import redis

from simulator import burst
from simulator.patients import send_answers
from standalone import programs
from testbed.stack import INTAKE, KEY
from testbed.waiting import eventually
from tests.support.driving import MESSAGE, NAME, PATIENT


def test_the_database_and_redis_hold_no_personal_data(running):
    burst.send(running.url + INTAKE, KEY, burst.messages(4, 1), progress=False)
    running.post(MESSAGE | {"formCd": "QOL02"})
    notices = running.simulator.alimtalk.messages
    eventually(lambda: len(notices) == 4, "the notices")
    draft = {"consent0": "yes", "q5": "a draft's words", "autosave": "1"}
    for other in (notice["url"] for notice in notices if notice["name"] != "홍*동"):
        running.http.post(other, data=draft | {"q2": draft["q5"]})
    assert running.sql("SELECT count(*) FROM survey_draft") == [(3,)]
    [link] = (notice["url"] for notice in notices if notice["name"] == "홍*동")
    assert send_answers(running.http, link, {"q0": "0"}).status_code == 303
    merge = {"msgType": "MERGE", "patno": "00067890", "priorPatno": PATIENT, "birthDt": "19480523"}
    running.post(merge).raise_for_status()
    eventually(running.is_drained)

    dump = subprocess.check_output([programs.path_of("pg_dump"), running.setting("DATABASE_URL")])
    # Left in hex, ciphertext could spell a patient's number by chance.
    dump = re.sub(rb"\\\\x([0-9a-f]+)", lambda column: bytes.fromhex(column[1].decode()), dump)
    with redis.Redis.from_url(running.setting("REDIS_URL")) as client:
        client.config_set("rdbcompression", "no")
        client.save()
    in_redis = (running.home / "dump.rdb").read_bytes()
    assert (b"PAIN07" in dump, b"lookup" in in_redis) == (True, True)
    token = link.rpartition("/")[2]
    numbers = ("70000002", PATIENT, "1000001234", "DEMO-0002", "00067890", "19480523", "1948-05-23")
    for secret in ("Sample patient", NAME, *numbers, token, draft["q5"]):
        for form in (secret.encode(), secret.encode().hex().encode(), json.dumps(secret).encode()):
            assert form not in dump + in_redis
