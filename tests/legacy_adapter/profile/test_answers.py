import json

import pytest

from tests.legacy_adapter.profile.samples import entry, envelope, post_envelope, post_to
from tests.support.driving import AUTHORIZED
from tests.support.profiles import example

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
