"""dataset.toml: XML in EUC-KR, with no lookups."""

import pytest
from lxml import etree

from inbox.models import Message
from survey.models import Assignment
from testbed.stack import KEY
from tests.legacy_adapter.profile.samples import NEXACRO, dataset, post_to
from tests.support.driving import work, work_to_the_end
from tests.support.profiles import example

ROW = {"srvyDrawupNo": "<가&1>", "patno": "07", "formCd": "PAIN01", "jobGb": "I", "deptCd": "ONC"}


def their_answer(code):
    parameter = f'<Parameter id="ErrorCode">{code}</Parameter>'
    return f'<Root xmlns="{NEXACRO}"><Parameters>{parameter}</Parameters></Root>'


@pytest.fixture(autouse=True)
def hospital(scripted, use_profile):
    use_profile(example("dataset"))
    scripted.answers["/nexacro/result.xml"] = their_answer(0)
    return scripted


def by_id(xml, tag):
    return {each.get("id"): each.text for each in etree.fromstring(xml).iter(f"{{{NEXACRO}}}{tag}")}


def post(body):
    response = post_to("/nexacro/survey.xml", body, "text/xml")
    assert (response.status_code, response["Content-Type"]) == (200, "text/xml; charset=EUC-KR")
    return by_id(response.content, "Parameter")


def test_a_row_is_registered_on_its_own_terms_and_reported_in_xml(hospital):
    assert post(dataset([ROW | {"patNm": "박똠뷁", "mblNo": "01000000007"}]))["ErrorCode"] == "0"
    work()
    survey = Assignment.objects.get()
    assert (survey.recipient.name, survey.group.code, survey.valid_for.days) == (
        "박똠뷁",
        "ONC",
        14,
    )
    [call] = hospital.calls
    result = by_id(call.body, "Col")
    assert (result["srvyDrawupNo"], result["resultYn"]) == ("<가&1>", "Y")


def test_no_row_holds_the_key_or_another_row():
    post(dataset([ROW | {"memo": KEY}, ROW | {"patno": "0808"}]))
    first = bytes(Message.objects.order_by("id")[0].payload).decode()
    assert ("PAIN01" in first, KEY in first, "0808" in first) == (True, False, False)


@pytest.mark.parametrize(
    ("body", "code", "cause"),
    [
        (dataset([ROW], key="wrong"), "-2", "intake key"),
        (dataset([ROW, ROW | {"jobGb": "U"}]), "-1", "jobGb must be one of I, D"),
        (dataset([ROW])[:-9], "-1", "not well-formed"),
        (dataset([ROW]).replace(b"ds_send", b"ds_other"), "-1", "no dispatch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_refused_in_the_hospitals_form(body, code, cause):
    answer = post(body)
    assert (answer["ErrorCode"], cause in answer["ErrorMsg"]) == (code, True)
    assert not Message.objects.filter(box="inbox").exists()


def test_a_refusal_inside_a_200_is_not_a_delivery(hospital):
    hospital.answers["/nexacro/result.xml"] = their_answer(-1)
    post(dataset([ROW]))
    work_to_the_end()
    assert Message.objects.dead().get().history.last().detail == "It answered the code -1."


def test_a_send_without_its_group_fails_by_the_hospitals_name_for_it():
    post(dataset([ROW | {"deptCd": ""}]))
    work_to_the_end()
    assert Message.objects.dead().get().cause == "The dispatch has no deptCd"
