"""The language of a result's reason."""

import pytest
from django.test import Client
from django.utils import translation

from inbox.models import Message
from inbox.phrases import phrase_in, worded
from legacy_adapter import profile
from legacy_adapter.intake import handler, receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.outbound import results
from legacy_adapter.profile.paths import Parcel
from testbed.mllp import ReceivingHospital, fields, order
from tests.legacy_adapter.profile.samples import dataset, post_to
from tests.legacy_adapter.profile.test_dataset import ROW, by_id, their_answer
from tests.support.driving import AUTHORIZED, send, status_of, work, work_to_the_end
from tests.support.profiles import example

NO_NUMBER = "유효한 mblNo 값이 없어 안내를 보내지 않습니다."
RESULTS = "[results]\npath = '/r'\nwithout_urgent = true\nanswer.trust_any_reply = true\n"


def reasons(hospital):
    return [result["reason"] for result in hospital.results]


def test_it_is_english_by_default_whatever_the_operator_speaks(hospital):
    with translation.override("ko"):
        send(mblNo="02-1")
        work()
    assert reasons(hospital) == [
        "No notice is sent: there is no usable mblNo. mblNo is not a usable mobile number."
    ]


def test_an_operator_reads_a_cause_in_korean_that_is_stored_in_english(hospital):
    send(msgType="CANCEL")
    work_to_the_end()
    dead = Message.objects.dead().get()
    with translation.override("ko"):
        shown = worded(phrase_in(dead, "cause"))
    assert dead.cause == "CANCEL of an unknown survey"
    assert shown == "등록되지 않은 설문에 대한 CANCEL 전문입니다"


def test_the_topics_describe_themselves_in_the_operators_language():
    with translation.override("ko"):
        assert worded(results.TOPIC.label) == "병원 결과 전송"
        assert handler.TOPIC.describe({"kind": "SEND", "form": "F1"}) == "서식 F1의 SEND 전문"


@pytest.mark.usefixtures("in_korean")
class TestInKorean:
    def test_the_opening_and_the_remarks_are_korean_and_the_code_is_not(self, hospital):
        send(mblNo="02-1")
        work()
        assert [(each["resultCd"], each["reason"]) for each in hospital.results] == [
            ("NOTICE_SKIPPED", f"{NO_NUMBER} mblNo 값이 유효한 휴대전화 번호가 아닙니다.")
        ]

    def test_a_failure_is_told_in_the_result_and_the_surveys_status(self, hospital):
        send(msgType="CANCEL")
        work_to_the_end()
        status = Client().get("/api/legacy/surveys/S-1", headers=AUTHORIZED).json()
        said = "등록되지 않은 설문에 대한 CANCEL 전문입니다: srvyDrawupNo S-1"
        assert (reasons(hospital), status["lastResult"]["reason"]) == ([said], said)

    def test_a_messages_status_has_its_reason(self, scripted):
        message_id = send()
        work()
        assert status_of(message_id)["reason"] == "병원에 설정되지 않은 설문 코드입니다: PAIN01"

    def test_xml_has_it_in_euc_kr(self, scripted, use_profile):
        use_profile(example("dataset"))
        scripted.answers["/nexacro/result.xml"] = their_answer(0)
        post_to("/nexacro/survey.xml", dataset([ROW | {"jobGb": "D"}]), "text/xml")
        work_to_the_end()
        [call] = scripted.calls
        assert "등록되지 않은 설문".encode("euc-kr") in call.body
        assert by_id(call.body, "Col")["reason"].endswith("전문입니다: srvyDrawupNo <가&1>")

    def test_hl7_has_it_in_a_note(self, simulator, use_profile, configure):
        use_profile(example("hl7"))
        arrival = Arrival(Parcel(order("M1", "S-1", phone="")), is_admitted=True)
        with ReceivingHospital() as receiver:
            configure(HOSPITAL_URL=receiver.url, HTTP_TIMEOUT_SECONDS=60)
            receiving.receive(profile.current().routes_at(""), arrival)
            work()
        [note] = fields(receiver.messages[0], "NTE")
        assert note[3] == NO_NUMBER.replace("mblNo", "PID-13 of type CP")

    @pytest.mark.parametrize(
        "text",
        [
            *map(example, ["dataset", "envelope", "form", "hl7"]),
            RESULTS + "charset = 'ISO-8859-1'\nbody = '{\"code\": \"{{ resultCd }}\"}'",
            RESULTS + "headers.X-Why = '{{ reason | urlencode }}'",
        ],
        ids=["dataset", "envelope", "form", "hl7", "no reason", "encoded header"],
    )
    def test_results_that_lose_nothing_start(self, use_profile, text):
        use_profile(text)
        assert profile.current().routes


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (RESULTS + "charset = 'ISO-8859-1'\nbody = '{{ result | tojson }}'", "results.charset"),
        (RESULTS + "headers.X-Why = '{{ reason }}'", "results.headers.X-Why"),
        (example("hl7").replace("UNICODE UTF-8", "ASCII"), "results.body: MSH-18"),
    ],
    ids=["charset", "header", "MSH-18"],
)
def test_results_that_cannot_carry_korean_start_only_in_english(
    use_profile, configure, text, fault
):
    use_profile(text)
    configure(HOSPITAL_LANGUAGE="ko")
    with pytest.raises(profile.WrongProfile, match=f"{fault}.*HOSPITAL_LANGUAGE=ko"):
        use_profile(text)
