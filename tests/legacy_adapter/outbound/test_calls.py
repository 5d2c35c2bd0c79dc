"""How a profile's calls are written, and the hospital's answers judged."""

import json
from urllib.parse import parse_qs

import pytest
from lxml import etree

from inbox.errors import Failure, Outage
from legacy_adapter.outbound import hospital_client, lookups

AWKWARD = "\"}, <a b='c'/>&d=e\r\nX-Other: {{ token }} ../똠😀"
RESULT = {"resultId": "1", "resultCd": "FAILED", "resultYn": "N", "reason": AWKWARD}
RESULTS = "[results]\nwithout_urgent = true\nanswer.trust_any_reply = true\n"


def report(use_profile, keys):
    use_profile(f'{RESULTS}path = "/r"\n{keys}')
    hospital_client.make_client().report(RESULT)


@pytest.mark.parametrize(
    ("keys", "read"),
    [
        ("""body = '{"r": "{{ reason }}"}'""", lambda body: json.loads(body)["r"]),
        (
            """charset = "euc-kr"\nbody = '{{ {"r": reason} | tojson }}'""",
            lambda body: json.loads(body.decode("cp949"))["r"],
        ),
        (
            """format = "xml"\nbody = '<r>{{ reason }}</r>'""",
            lambda body: etree.fromstring(body).text,
        ),
        (
            """format = "xml"\nbody = '<r a="{{ reason }}"/>'""",
            lambda body: etree.fromstring(body).get("a"),
        ),
        (
            'format = "form"\nbody = """\n  a=1\n  &r={{ {"r": reason} | tojson }}\n"""',
            lambda body: json.loads(parse_qs(body.decode())["r"][0])["r"],
        ),
    ],
    ids=["json", "json in euc-kr", "xml", "xml attribute", "json in a form"],
)
def test_text_stays_text_in_a_body(endpoint, use_profile, keys, read):
    endpoint.answers["/r"] = ""
    report(use_profile, keys)
    assert read(endpoint.calls[0].body) == AWKWARD


def test_text_stays_text_in_a_query_and_a_header(endpoint, use_profile):
    endpoint.answers["/r"] = ""
    use_profile(RESULTS + 'path = "/r?why={{ reason }}"\nheaders.X-Why = "{{ reason }}"')
    hospital_client.make_client().report(RESULT)
    [call] = endpoint.calls
    assert parse_qs(call.path.partition("?")[2]) == {"why": [AWKWARD]}
    assert (call.method, "X-Other" in call.headers) == ("GET", False)


def test_a_text_can_be_cut_to_bytes_and_a_token_sent_as_basic(endpoint, use_profile):
    endpoint.answers["/r"] = ""
    basic = """headers.Authorization = "Basic {{ ('his:' ~ token) | base64 }}" """
    body = """body = "{{ '가나다' | cut(5, 'euc-kr') }}" """
    report(use_profile, f'format = "text"\n{basic}\n{body}')
    [call] = endpoint.calls
    assert call.body.decode() == "가나"
    assert call.headers["Authorization"] == "Basic aGlzOnRoZWlyLXRva2Vu"


SOAP = """
format = "xml"
body = "<r/>"
answer.code = "//return | //Fault/faultcode"
answer.codes = { true = "success", "*Server*" = "outage" }
answer.statuses = { 500 = "by_code", 409 = "success" }
"""
TEXT = r"""
format = "form"
body = "a=1"
answer.code = '^(\w+)'
answer.codes = { OK = "success", FAIL = "refusal", "*" = "outage" }
"""


def fault(code):
    return 500, f'<s:Body xmlns:s="urn:s"><s:Fault><faultcode>{code}</faultcode></s:Fault></s:Body>'


@pytest.mark.parametrize(
    ("keys", "answer", "verdict"),
    [
        (SOAP, "<Body><return>true</return></Body>", None),
        (SOAP, "<Body><return>true</return><return>false</return></Body>", Failure),
        (SOAP, "<Error>Not allowed</Error>", Outage),
        (SOAP, (500, "<Body><return>true</return></Body>"), Outage),
        (SOAP, (409, ""), None),
        (SOAP, fault("s:Client"), Failure),
        (SOAP, fault("s:Server.Busy"), Outage),
        (SOAP, (500, "<Body/>"), Outage),
        (SOAP, (500, "Out of memory"), Outage),
        (SOAP, "<html><body>Please log in</body></html>", Outage),
        (SOAP, (400, "<Body/>"), Failure),
        (TEXT, "\r\n ok \r\n", None),
        (TEXT, "FAIL|unknown", Failure),
        (TEXT, "Maintenance", Outage),
        (TEXT, "", Outage),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_success_refusal_and_outage_are_told_apart(endpoint, use_profile, keys, answer, verdict):
    endpoint.answers["/r"] = answer
    try:
        report(use_profile, keys)
        found = None
    except Failure as failure:
        found = Outage if isinstance(failure, Outage) else Failure
    assert found is verdict


LOOKUP = """
[lookups]
validDays = 5
fixed_consents = [{ consentCd = "CARE", requiredYn = "Y" }]
[lookups.survey]
path = "/s?no={{ srvyNo }}"
list = "rows"
fields.grpCd = { from = "dept", codes = { 10 = "ONC" } }
"""


def test_terms_come_from_the_dispatch_then_the_lookup_then_the_profile(scripted, use_profile):
    use_profile(LOOKUP)
    scripted.answers["/s"] = '{"rows": [{"dept": 10}]}'
    terms = lookups.look_up_terms("SV1")
    assert (terms.group_code, terms.valid_for.days, terms.consents[0].code) == ("ONC", 5, "CARE")
    assert lookups.look_up_terms("SV1", {"grpCd": "EYE"}).group_code == "EYE"


def test_a_lookup_with_an_empty_list_is_not_configured(endpoint, use_profile):
    use_profile(LOOKUP)
    endpoint.answers["/s"] = '{"rows": []}'
    assert hospital_client.make_client().survey("SV1") is None
