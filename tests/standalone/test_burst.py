"""The whole path, with real processes and sockets."""

import json
from collections import Counter

from simulator import burst
from simulator.faults import Fault
from testbed.stack import INTAKE, KEY
from testbed.waiting import eventually
from tests.support.driving import MESSAGE


def test_the_burst_is_registered_once_each(running):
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


def test_its_failures_are_mended_from_the_command_line(running):
    hospital = running.simulator.hospital
    burst.send(running.url + INTAKE, KEY, burst.messages(40, 29), progress=False)
    eventually(lambda: len(hospital.results) == 40, "40 results")
    (running.folder / "more.csv").write_text("formCd;title;grpCd\nPAIN07;Pain at night;ONC\n")
    assert "29 DEAD" in running.command("import_forms", "more.csv").stdout
    running.command("inbox_requeue", "--all-dead")
    eventually(lambda: len(hospital.results) == 40 + 29, "29 more results")
    assert Counter(each["resultCd"] for each in hospital.results) == {
        "REGISTERED": 40,
        "FAILED": 29,
    }
    assert json.loads(running.command("inbox_status", "--json").stdout)["inbox"]["COMPLETED"] == 40


def test_a_waiting_send_is_not_overtaken_while_other_subjects_flow(running):
    simulator = running.simulator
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
