import pytest

from inbox.models import Message
from simulator.faults import Fault
from tests.support.driving import codes, send, work, work_to_the_end


def test_the_hospital_can_choose_which_results_it_gets(hospital, configure):
    configure(RESULT_CODES=["cancelled"])
    send()
    send(msgType="CANCEL")
    work()
    assert codes(hospital) == ["CANCELLED"]
    assert not Message.objects.open().exists()


def test_a_message_whose_payload_is_unreadable_still_gets_its_result(hospital):
    send(msgId="M1")
    Message.objects.update(payload=b"\xff", reading=None)
    work_to_the_end()
    assert [(each["resultCd"], each["msgId"]) for each in hospital.results] == [("FAILED", "M1")]


@pytest.mark.parametrize(
    "fault",
    [
        Fault("fail", status=400),
        Fault("fail", status=200, headers={"X-Result-Code": "ERROR"}),
        Fault("fail", status=200, headers={"X-Result-Code": "FAILURE"}),
        Fault("fail", status=200, headers={"X-Result-Code": "NG"}),
    ],
)
def test_a_refused_result_uses_attempts_and_ends_where_an_operator_sees_it(simulator, fault):
    simulator.faults["results"] = fault
    send()
    work_to_the_end()
    dead = Message.objects.dead().get()
    assert (dead.box, dead.attempts, dead.cause) == ("outbox", 5, "The hospital refused the result")
    assert simulator.requests["results"] == 5


def test_a_stated_success_is_taken_even_in_html(simulator):
    success = {"X-Result-Code": "SUCCESS"}
    simulator.faults["results"] = Fault("fail", 200, success, "<html>OK</html>")
    send()
    work()
    assert (simulator.requests["results"], Message.objects.open().count()) == (1, 0)


def test_a_result_whose_answer_is_lost_comes_again_under_its_id(simulator):
    simulator.faults["results"] = Fault("lose-answer", times=1)
    send()
    work()
    first, second = simulator.hospital.deliveries
    assert first == second
