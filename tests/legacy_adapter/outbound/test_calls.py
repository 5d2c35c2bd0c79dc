"""How a profile's calls and answers are written, and the hospital's answers judged."""

import json
from urllib.parse import parse_qs

import pytest
from lxml import etree

from inbox.errors import Failure, Outage
from legacy_adapter.outbound import hospital_client, lookups
from legacy_adapter.profile.templates import Template
from tests.legacy_adapter.profile.samples import entry, envelope, post_envelope, post_to
from tests.support.driving import AUTHORIZED
from tests.support.profiles import example

AWKWARD = "\"}, <a b='c'/>&d=e\r\nX-Other: {{ token }} ../똠😀"
RESULT = {"resultId": "1", "resultCd": "FAILED", "resultYn": "N", "reason": AWKWARD}
RESULTS = "[results]\nwithout_urgent = true\nanswer.trust_any_reply = true\n"


def report(use_profile, keys):
    use_profile(f'{RESULTS}path = "/r"\n{keys}')
    hospital_client.client().report(RESULT)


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
def test_text_stays_text_in_a_body(scripted, use_profile, keys, read):
    scripted.answers["/r"] = ""
    report(use_profile, keys)
    assert read(scripted.calls[0].body) == AWKWARD


def test_text_stays_text_in_a_query_and_a_header(scripted, use_profile):
    scripted.answers["/r"] = ""
    use_profile(RESULTS + 'path = "/r?why={{ reason }}"\nheaders.X-Why = "{{ reason }}"')
    hospital_client.client().report(RESULT)
    [call] = scripted.calls
    assert parse_qs(call.path.partition("?")[2]) == {"why": [AWKWARD]}
    assert (call.method, "X-Other" in call.headers) == ("GET", False)


def test_a_text_can_be_cut_to_bytes_and_a_token_sent_as_basic(scripted, use_profile):
    scripted.answers["/r"] = ""
    basic = """headers.Authorization = "Basic {{ ('his:' ~ token) | base64 }}" """
    body = """body = "{{ '가나다' | cut(5, 'euc-kr') }}" """
    report(use_profile, f'format = "text"\n{basic}\n{body}')
    [call] = scripted.calls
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
def test_success_refusal_and_outage_are_told_apart(scripted, use_profile, keys, answer, verdict):
    scripted.answers["/r"] = answer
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
    terms = lookups.terms_of("SV1")
    assert (terms.group_code, terms.valid_for.days, terms.consents[0].code) == ("ONC", 5, "CARE")
    assert lookups.terms_of("SV1", {"grpCd": "EYE"}).group_code == "EYE"


def test_a_lookup_with_an_empty_list_is_not_configured(scripted, use_profile):
    use_profile(LOOKUP)
    scripted.answers["/s"] = '{"rows": []}'
    assert hospital_client.client().survey("SV1") is None


ANSWER_FOR_EACH = """
[intake]
path = "/in"
format = "json"
dispatches = "@"
fields = { srvyDrawupNo = "no", patno = "pt", formCd = "form", line = "line" }
[intake.answer.accepted]
status = 202
headers.X-Count = "{{ count }}"
body = '[{% for each in dispatches %}"{{ each.line }}"{{ "," if not loop.last }}{% endfor %}]'
"""


def test_an_answer_can_list_each_dispatch(db, use_profile):
    use_profile(ANSWER_FOR_EACH)
    batch = [{"no": n, "pt": 1, "form": "F", "line": f'"{n}'} for n in (1, 2)]
    response = post_to("/in/", json.dumps(batch), **AUTHORIZED)
    assert (response.status_code, response["X-Count"]) == (202, "2")
    assert response.json() == ['"1', '"2']


def answered(use_profile, template, **dispatch):
    head, _, _ = ANSWER_FOR_EACH.replace('line = "line"', 'sendDtm = "at"').rpartition("body =")
    template = "{% for each in dispatches %}" + template + "{% endfor %}"
    use_profile(f"{head}body = '''[\"{template}\"]'''")
    batch = [{"no": 1, "pt": 1, "form": "F", **dispatch}]
    response = post_to("/in", json.dumps(batch), **AUTHORIZED)
    return response.status_code, *response.json()


@pytest.mark.parametrize(("given", "written"), [("2027/1/5 9:30", "05.01."), ([], ""), ("x", "")])
def test_an_answer_takes_any_date_that_intake_does(db, use_profile, given, written):
    template = "{{ each.sendDtm | date('%d.%m.') }}"
    assert answered(use_profile, template, at=given) == (202, written)


def test_what_is_stored_is_acknowledged_even_if_its_template_fails(db, use_profile):
    template = "{{ 1 // (each.sendDtm != 'x') }}"
    assert answered(use_profile, template, at="x") == (202, "1")


@pytest.mark.parametrize(
    ("template", "text"),
    [
        ("'2027-01-05 09:30' | date('%H:%MZ')", "00:30Z"),
        ("'2027-01-05 09:30' | date('%H:%M', 'Asia/Dubai')", "04:30"),
        ("'abc' | digest('sha1') | base64", "qZk+NkcGgWq6PiVxeFDCbJzQ2J0="),
        (
            "'what do ya want for nothing?' | digest('md5', 'Jefe') | hex",
            "750c783e6ab0b503eaa86e310a5db738",  # RFC 2104's own example
        ),
    ],
)
def test_filters(template, text):
    assert Template(f"{{{{ {template} }}}}", "text", "utf-8").render({}) == text


def test_an_answer_can_list_entries_that_were_ignored_or_refused(db, use_profile):
    each = """echo_each.rows = { list = "body.list", fields = { no = "DRAW_NO" } }\nstatus"""
    listed = """"RESULT_MSG": {{ rows | map(attribute="no") | list | tojson }}"""
    text = example("envelope").replace("status", each)
    use_profile(text.replace(""""RESULT_MSG": "{{ detail or 'OK' }}\"""", listed))
    for second in ({"PROC_GB": "09"}, {"PT_NO": ""}):
        assert post_envelope(envelope([entry(1), entry(2, **second)]))["RESULT_MSG"] == [
            "D-1",
            "D-2",
        ]
