from legacy_adapter.profile.loading import EXAMPLES
from standalone.ports import free_port
from testbed.mllp import Line, ReceivingHospital, code_of, fields, order
from testbed.stack import stop
from testbed.waiting import eventually
from tests.support.driving import PATIENT
from tests.support.sockets import listens


def test_up_takes_an_order_and_reports_on_it(installs):
    port = free_port()
    with (
        ReceivingHospital() as hospital,
        installs.migrated(
            HOSPITAL_PROFILE=str(EXAMPLES / "hl7.toml"),
            HOSPITAL_URL=hospital.url,
            MLLP_PORT=str(port),
            INTAKE_ALLOWED_NETWORKS="127.0.0.1",
        ) as stack,
    ):
        stack.up()
        with Line.to(port) as line:
            assert code_of(line.send(order("M1", "S-1"))) == "AA"
            [result] = eventually(lambda: hospital.results, "the ORU")
            assert (result["srvyDrawupNo"], result["resultCd"]) == ("S-1", "REGISTERED")
            assert fields(hospital.messages[0], "MSH")[0][5:7] == ["EMR", "WARD"]
            assert stop(stack.process) == 0
        assert not listens(port)
        assert PATIENT not in stack.log.read_text()
