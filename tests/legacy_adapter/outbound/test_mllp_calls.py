import pytest

from inbox.errors import Failure
from inbox.outbound.service import Unavailable
from legacy_adapter.outbound import hospital_client
from standalone.ports import free_port
from testbed.mllp import START, ReceivingHospital, ack, fields, framed, order
from tests.legacy_adapter.profile.samples import RESULT
from tests.support.driving import PATIENT
from tests.support.profiles import example

ANOTHERS = framed(ack(order("M0")))


@pytest.fixture
def receiver(use_profile, configure):
    use_profile(example("hl7"))
    with ReceivingHospital() as hospital:
        configure(HOSPITAL_URL=hospital.url, HTTP_TRIES=1, HTTP_TIMEOUT_SECONDS=60)
        yield hospital


def report(**changes):
    hospital_client.make_client().report(RESULT | changes)


def test_a_result_is_an_oru_with_an_obx_for_its_code_and_each_score(receiver):
    report(urgent=True, scores={"pain": 7, "sleep": 2.5})
    [message] = receiver.messages
    [msh], [pid], [obr] = (fields(message, name) for name in ("MSH", "PID", "OBR"))
    assert (msh[9], len(msh[10]), msh[18]) == ("ORU^R01^ORU_R01", 20, "UNICODE UTF-8")
    assert pid[3] == f"{PATIENT}^^^^MR"
    assert (obr[2], obr[7], obr[25]) == ("S-1", "20270301101500+0900", "F")
    assert [[obx[field] for field in (1, 2, 3, 5, 8, 11)] for obx in fields(message, "OBX")] == [
        ["1", "ST", "RESULT^Survey result^L", "ANSWERED", "AA", "F"],
        ["2", "NM", "pain^^L", "7", "", "F"],
        ["3", "NM", "sleep^^L", "2.5", "", "F"],
    ]


def test_a_value_stays_one_value(receiver):
    report(reason="통증|a^b~c\\d&e\rOBX|\x1c\r")
    escaped = r"통증\F\a\S\b\R\c\E\d\T\e\X0D\OBX\F\\X1C\\X0D" + "\\"
    assert fields(receiver.messages[0], "NTE") == [["NTE", "1", "", escaped]]


def test_a_result_keeps_its_control_id_when_it_is_sent_again(receiver):
    report(), report(), report(resultId="another")
    first, again, another = (result["resultId"] for result in receiver.results)
    assert first == again != another


@pytest.mark.parametrize(
    "answer",
    [
        lambda message: framed(ack(message, "CA")),
        lambda message: b"\r\n" + framed(ack(message).replace(b"\r", b"\n")),
        lambda message: ANOTHERS + framed(ack(message)),
    ],
    ids=["enhanced", "untidy", "after another's"],
)
def test_these_acks_mean_that_the_result_is_taken(receiver, answer):
    receiver.answer = answer
    report()
    assert len(receiver.messages) == 1


@pytest.mark.parametrize(
    ("code", "kind"),
    [("AE", Failure), ("CR", Failure), ("AR", Unavailable), ("CE", Unavailable), ("", Unavailable)],
)
def test_the_acks_code_tells_a_refusal_from_an_outage(receiver, code, kind):
    receiver.answer = lambda message: framed(ack(message, code, f"No patient {PATIENT}"))
    with pytest.raises(Failure) as raised:
        report()
    assert raised.type is kind
    assert PATIENT not in str(raised.value)
    assert raised.value.quoted == (f"No patient {PATIENT}" if kind is Failure else "")


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        (None, "closed the connection without an ACK"),
        (framed(b"OK"), "does not begin with an MSH"),
        (START + b"x" * 5000, "is over 4 KiB"),
        (framed(b"MSH|^~\\&|||||||ACK\rMSA|AE"), "the code AE"),
    ],
    ids=["hangs up", "no HL7", "endless", "names no message"],
)
def test_these_answers_are_failures(receiver, configure, answer, detail):
    configure(HTTP_MAX_REPLY_BYTES=4096)
    receiver.answer = lambda _: answer
    with pytest.raises(Failure, match=detail):
        report()


@pytest.mark.parametrize(
    "answer", [b"", START + b"MSH|", ANOTHERS, framed(b"MSH|^~\\&|||||||ACK\rMSA|AA")]
)
def test_without_its_own_ack_a_call_ends_at_its_time_limit(receiver, configure, answer):
    configure(HTTP_TIMEOUT_SECONDS=0.1)
    receiver.answer = lambda _: answer
    with pytest.raises(Unavailable, match=r"within 0\.1 s|another message"):
        report()


def test_nobody_listening_is_an_outage(receiver, configure):
    configure(HOSPITAL_URL=f"mllp://127.0.0.1:{free_port()}")
    with pytest.raises(Unavailable, match="No connection could be made"):
        report()


def test_over_http_too_anothers_ack_is_no_success(endpoint, use_profile):
    use_profile(example("hl7").replace("[results]", '[results]\npath = "/hl7"'))
    endpoint.answers["/hl7"] = ack(order("M0"))
    with pytest.raises(Unavailable, match="another message"):
        report()
    endpoint.answers["/hl7"] = ack(endpoint.calls[0].body)
    report()
