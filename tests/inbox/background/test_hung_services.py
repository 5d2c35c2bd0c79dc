import pytest

from simulator import burst
from simulator.faults import Fault
from survey.patients import names
from testbed.waiting import eventually
from tests.support.driving import MESSAGE
from tests.support.installs import clear


@pytest.fixture(scope="module")
def impatient(installs):
    with installs.migrated(HTTP_TIMEOUT_SECONDS="1") as stack:
        yield stack.up()


@pytest.fixture
def running(impatient):
    yield impatient
    clear(impatient)


@pytest.mark.parametrize("hung", ["lookups", "results", "alimtalk"])
def test_each_queue_keeps_moving_while_anothers_service_hangs(running, hung):
    simulator = running.simulator
    known = MESSAGE | {"srvyDrawupNo": f"known-{hung}"}
    running.post(known | {"sendYn": "N"})
    eventually(running.is_drained)
    simulator.faults[hung] = Fault("hang")
    for message in burst.messages(12, 0, prefix=hung):
        running.post(message | {"srvyNo": message["msgId"]})
    if hung == "alimtalk":  # a chore queues the notices, in its own time
        eventually(lambda: running.sql("SELECT 1 FROM inbox_message WHERE topic = 'notices'"))
    running.post(known | {"patNm": "Resent"})  # needs no lookup
    if hung != "results":
        eventually(lambda: "RESENT" in [each["resultCd"] for each in simulator.hospital.results])
    if hung != "alimtalk":
        eventually(
            lambda: names.masked("Resent") in [each["name"] for each in simulator.alimtalk.messages]
        )
    assert not running.is_drained()
