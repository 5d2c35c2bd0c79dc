"""A profile that takes a risk loads only with the line that its error names."""

import re

import pytest

from inbox.errors import Outage
from legacy_adapter import profile
from legacy_adapter.outbound import hospital_client
from tests.support.profiles import example

RESULTS = '[results]\npath = "/r"\n'
URGENT = "body = '{\"urgent\": {{ urgent }}}'\n"
CODE = 'answer.code = "rc"\nanswer.codes = { 0 = "success" }\n'
ANY_RESPONSE = """
format = "xml"
body = "<r>{{ urgent }}</r>"
answer.code = "concat(local-name(//Body/*[not(self::Fault)]), //Fault/faultcode)"
answer.codes = { "*Response" = "success", "*Server*" = "outage" }
"""
CONSENTS = """
[lookups]
grpCd = "ONC"
validDays = 7
[lookups.consents]
path = "/c/{{ srvyNo }}"
list = "rows"
fields = { consentCd = "code", requiredYn = "must" }
"""
RISKY = {
    "consents": (CONSENTS, "lookups.consents.answer.code:"),
    "no code": (RESULTS + URGENT, "results.answer.code:"),
    "only a conflict": (RESULTS + URGENT + 'answer.statuses.409 = "success"', "results.answer"),
    "any response": (RESULTS + ANY_RESPONSE, "results.answer.codes:"),
    "no urgent": (RESULTS + CODE + "body = '[\"{{ resultCd }}\"]'", "results: an urgent"),
    "part of the result": (RESULTS + CODE + "body = '[\"{{ result.resultCd }}\"]'", "results: an"),
    "one no": (re.sub("unavailable_as.*", "", example("form")), "intake.answer.unavailable:"),
    "one code": (re.sub("unavailable.code.*", "", example("envelope")), "intake.answer.unavail"),
}


@pytest.mark.parametrize(("text", "key"), RISKY.values(), ids=RISKY)
def test_a_risk_stops_start_up_until_the_named_line_is_added(use_profile, text, key):
    with pytest.raises(profile.WrongProfile) as raised:
        use_profile(text)
    _, fault = str(raised.value).splitlines()
    assert fault.strip().startswith(key)
    table, line = re.search(r"add this line under (\[.*\]): (.*)", fault).groups()
    use_profile(text.replace(table, f"{table}\n{line}"))
    assert profile.current().routes


def test_all_risks_are_named_at_once(use_profile):
    with pytest.raises(profile.WrongProfile, match=r"trust_any_reply = true\n.*without_urgent"):
        use_profile(RESULTS)


def test_where_one_status_is_the_yes_another_2xx_is_not(endpoint, use_profile):
    use_profile(RESULTS + URGENT + 'answer.statuses = { 201 = "success" }')
    endpoint.answers["/r"] = (201, "")
    hospital_client.make_client().report({})
    endpoint.answers["/r"] = (200, "")
    with pytest.raises(Outage, match="HTTP 200"):
        hospital_client.make_client().report({})
