"""The recipes of the pages on profiles and HL7, run as they are printed."""

import base64
import hashlib
import hmac
import re
import tomllib
from datetime import UTC, datetime

import pytest
from lxml import etree

from inbox.errors import Failure, Outage
from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.outbound import hospital_client, result_wording
from legacy_adapter.profile.calls import variables_of_any_call
from legacy_adapter.profile.paths import Parcel
from legacy_adapter.profile.templates import Template
from testbed.mllp import fields
from tests.docs.test_connecting import blocks
from tests.docs.test_manual import text_of
from tests.legacy_adapter.profile.samples import RESULT
from tests.support.profiles import example


def table(page, heading):
    """The cells of each row of the table whose first line begins so."""
    lines = text_of(page).partition(f"\n{heading}")[2].partition("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]


def code_in(cell):
    return [each.replace(r"\|", "|") for each in re.findall("`(.*?)`", cell)]


def soap(content):
    namespace = "http://schemas.xmlsoap.org/soap/envelope/"
    return f'<s:Envelope xmlns:s="{namespace}"><s:Body>{content}</s:Body></s:Envelope>'


def returned(value):
    return soap(f'<PutResultResponse xmlns="urn:h"><return>{value}</return></PutResultResponse>')


def fault(code):
    return 500, soap(f"<s:Fault><faultcode>{code}</faultcode></s:Fault>")


@pytest.fixture
def soap_service(endpoint, use_profile):
    use_profile("\n".join(blocks("docs/profiles.md", "toml")))
    return endpoint


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        (returned("true"), None),
        (returned("\n 1 "), None),
        (returned("false"), Failure),
        (returned(""), Outage),
        (soap("<PutResultResponse/>"), Outage),
        ((500, returned("true")), Outage),
        (fault("s:Client"), Failure),
        (fault("s:Client.Authentication"), Outage),
        (fault("wsse:FailedAuthentication"), Outage),
        (fault("wsse:InvalidSecurityToken"), Outage),
        (fault("s:Server"), Outage),
        ("<html><body>Please log in</body></html>", Outage),
    ],
    ids=lambda value: str(value)[-75:-20],
)
def test_a_soap_service_is_believed_only_when_it_returns_true(soap_service, answer, verdict):
    soap_service.answers["/ws/result"] = answer
    try:
        hospital_client.make_client().report(RESULT | {"urgent": True})
        found = None
    except Failure as failure:
        found = Outage if isinstance(failure, Outage) else Failure
    assert found is verdict


def test_a_soap_result_logs_in_with_a_digest_and_tells_of_urgency(soap_service):
    soap_service.answers["/ws/result"] = returned("true")
    hospital_client.make_client().report(RESULT | {"urgent": True})
    sent = etree.fromstring(soap_service.calls[0].body)
    text = {etree.QName(each).localname: each.text for each in sent.iter()}
    secret = base64.b64decode(text["Nonce"]) + f"{text['Created']}their-token".encode()
    assert base64.b64decode(text["Password"]) == hashlib.new("sha1", secret).digest()
    assert text["Urgent"] == "true"


def test_a_soap_lookup_is_read(soap_service):
    found = (
        "<GetSurveyResponse><return><Dept>ONC</Dept><Days>14</Days></return></GetSurveyResponse>"
    )
    soap_service.answers["/ws/survey"] = soap(found)
    answer = hospital_client.make_client().survey("SV1")
    assert (answer.group_code, answer.valid_days) == ("ONC", 14)


def test_each_template_gives_what_its_row_promises():
    moment = datetime(2027, 1, 4, 23, 30, tzinfo=UTC)
    values = RESULT | {"resultId": "7", "reason": "가" * 101, "score": None, "now": moment}
    values |= {"callId": "c", "token": "t", "dispatches": [{"srvyDrawupNo": n} for n in "AB"]}
    written = [
        Template(source, "text", "utf-8").render(values)
        for _, cell in table("docs/profiles.md", "| to get | write |")
        for source in code_in(cell)
    ]
    assert written == [
        *("S", "1", "20270301101500", "2027-01-04T23:30:00Z", "20270104", "가" * 100, "가" * 50),
        *("null", 'data={"id":"7"}'),
        base64.b64encode(hashlib.new("sha1", b"ct").digest()).decode(),
        hmac.digest(b"t", b"7", "sha256").hex(),
        *("Basic dXNlcjp0", '["A","B"]'),
    ]


APPOINTMENT = (
    "MSH|^~\\&|EMR|WARD|||||SIU^{event}|M1|{processing}|2.5.1\rSCH|A-1\rTQ1|||||||2027030109\r"
    "PID|||7||Roe^Ann\rOBR||||PAIN01^^{system}"
)


@pytest.mark.parametrize(
    ("changes", "kinds"),
    [
        ({}, ["SEND"]),
        ({"event": "S15"}, ["CANCEL"]),
        ({"event": "S14"}, []),
        ({"processing": "T"}, []),
        ({"system": "LAB"}, []),
    ],
)
def test_the_hl7_recipes_make_a_route(use_profile, changes, kinds):
    rows = table("docs/hl7.md", "| to | write |")
    lines = [line for _, cell in rows for line in code_in(cell) if " = " in line]
    of_fields = [x for x in lines if tomllib.loads(x).keys() & {"msgType", "sendDtm", "patNm"}]
    of_route = [line for line in lines if line not in of_fields]
    needed = ['srvyDrawupNo = "SCH-1"', 'patno = "PID-3"', 'formCd = "OBR-4"']
    parts = ['[intake]\nformat = "hl7"', *of_route, "[intake.fields]", *needed, *of_fields]
    use_profile("\n".join(parts))
    text = APPOINTMENT.format(**{"event": "S12", "processing": "P", "system": "PRO"} | changes)
    arrival = Arrival(Parcel(text.encode()), is_admitted=True)
    reception = receiving.read(profile.current().routes_at(""), arrival)
    assert (reception.refusal, [each.message.kind for each in reception.found]) == (None, kinds)
    for each in reception.found:
        assert (each.message.text("patNm"), each.message.text("sendDtm")) == (
            "Ann Roe",
            "2027030109",
        )


def test_each_hl7_result_has_the_statuses_that_the_page_lists(use_profile):
    use_profile(example("hl7"))
    listed = {
        code: (*code_in(of_order), *code_in(of_observation))
        for codes, of_order, of_observation in table("docs/hl7.md", "| result | OBR-25 |")
        for code in code_in(codes)
    }
    written = {}
    for code in result_wording.CODES:
        values = (
            result_wording.template_variables(RESULT | {"resultCd": code}) | variables_of_any_call()
        )
        message = profile.current().results.body_for(values)
        written[code] = (fields(message, "OBR")[0][25], fields(message, "OBX")[0][11])
    assert written == listed
    assert [written[code] for code in ("REGISTERED", "CANCELLED")] == [("S", "I"), ("X", "X")]
