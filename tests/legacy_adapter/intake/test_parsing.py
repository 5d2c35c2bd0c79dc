"""Hospitals unlike the examples: what a route makes of their requests."""

import json
from xml.sax.saxutils import escape

import pytest
from django.test import Client
from django.test.client import encode_multipart

from inbox.models import Message
from testbed.stack import KEY
from tests.legacy_adapter.profile.samples import post_to, route, stored
from tests.support.driving import AUTHORIZED

pytestmark = pytest.mark.django_db


def post(body, content_type="text/plain", path="/in", **headers):
    body = json.dumps(body) if isinstance(body, dict | list) else body
    return post_to(path, body, content_type, **AUTHORIZED, **headers).content.decode()


def payloads():
    return [bytes(row.payload).decode() for row in Message.objects.order_by("id")]


SOAP = """<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns:h="urn:his">
<s:Header><h:Password>{}</h:Password></s:Header><s:Body>{}</s:Body></s:Envelope>"""


@pytest.mark.parametrize(
    "naming",
    ["", 'namespaces = { x = "urn:his" }'],
    ids=["namespaces left out", "under another prefix"],
)
def test_soap_with_its_key_in_the_header_and_surveys_under_their_patient(use_profile, naming):
    x = "x:" if naming else ""
    keys = f'format = "xml"\n{naming}\nkey.field = "//{x}Password"\ndispatches = "//{x}Order"'
    use_profile(route(keys, srvyDrawupNo='"@no"', patno=f'"../{x}Id"'))
    patients = "".join(
        f'<h:Patient><h:Id>P{n}</h:Id><h:Order no="A{n}"/><h:Order no="B{n}"/></h:Patient>'
        for n in (1, 2)
    )
    assert post_to("/in", SOAP.format(KEY, patients)).status_code == 200
    assert stored("srvyDrawupNo", "patno") == [
        ("A1", "P1"),
        ("B1", "P1"),
        ("A2", "P2"),
        ("B2", "P2"),
    ]


def test_json_reaches_the_object_above_the_top_and_the_headers(use_profile):
    fields = {"patno": '"../pt"', "formCd": '"/form"', "msgId": '"header(X-Id)"'}
    phone = """ "phones[?kind=='2'].number" """
    use_profile(route('format = "json"\ndispatches = "people[].orders[]"', mblNo=phone, **fields))
    phones = [{"kind": 1, "number": "02"}, {"kind": 2, "number": "010"}]
    people = [{"pt": n, "orders": [{"no": f"S{n}", "phones": phones}]} for n in (1, 2)]
    assert post({"form": "F", "people": people}, **{"X-Id": "M"}) == ""
    assert stored("srvyDrawupNo", "patno", "formCd", "msgId", "mblNo") == [
        ("S1", "1", "F", "M", "010"),
        ("S2", "2", "F", "M", "010"),
    ]


def test_a_bare_json_array_is_a_batch(use_profile):
    use_profile(route('format = "json"\ndispatches = "@"'))
    post('[{"no": 1, "pt": "P", "dose": 1.5, "n": [2, null]}, {"NO": "2", "P_T": "Q"}]')
    assert stored("srvyDrawupNo", "patno") == [("1", "P"), ("2", "Q")]
    assert payloads()[0] == '{"no": 1, "pt": "P", "dose": 1.5, "n": [2, null]}'


def test_json_inside_a_forms_field_with_the_key_beside_it(use_profile, client):
    wrapped = 'wrapped_in = { format = "form", path = "data" }\nkey.field = "outer(auth)"'
    use_profile(route(f'format = "json"\n{wrapped}'))
    body = f"auth={KEY}&data=%7B%22no%22%3A1%2C%22pt%22%3A2%7D"
    assert post_to("/in", body, "application/x-www-form-urlencoded").status_code == 200
    assert payloads() == ['{"no": 1, "pt": 2}']


def test_xml_inside_a_soap_string(use_profile):
    use_profile(route('format = "xml"\nwrapped_in = { format = "xml", path = "//arg" }'))
    inner = '<?xml version="1.0" encoding="EUC-KR"?><r><no>가</no><pt>2</pt></r>'
    post(SOAP.format("", f"<h:arg>{escape(inner)}</h:arg>").encode())
    assert stored("srvyDrawupNo", "patno") == [("가", "2")]


def test_a_get_whose_query_holds_the_key(use_profile):
    use_profile(route('format = "form"\nmethod = "get"\nkey.field = "k"'))
    assert Client().get(f"/in?no=1&pt=2&k={KEY}").status_code == 200
    assert payloads() == ["no=1&pt=2&k=***"]
    assert post_to("/in", f"no=1&pt=2&k={KEY}").status_code == 405


def test_a_form_batch_is_read_by_place_and_refused_when_a_value_has_none(use_profile):
    use_profile(route('format = "form"\ndispatches = "no"', formCd='"/form"', mblNo='"tel"'))
    assert "tel is given 1 times, for 2" in post("form=F&no=1&pt=A&no=2&pt=B&tel=010")
    post("form=F&no=1&pt=A&no=2&pt=B&memo=of+A")
    assert stored("srvyDrawupNo", "patno", "formCd") == [("1", "A", "F"), ("2", "B", "F")]
    assert payloads()[1] == "no=2&pt=B"


def test_a_multipart_form_is_read_unless_it_is_cut_short(use_profile):
    use_profile(route('format = "form"'))
    body = encode_multipart("b0", {"no": "가 1", "pt": "2"})
    assert "cut short" in post(body.replace(b"--b0--", b""))
    assert post(body) == ""
    assert stored("srvyDrawupNo", "patno") == [("가 1", "2")]


def test_other_orders_in_a_batch_are_ignored_whatever_they_lack(use_profile):
    conditions = 'only_dispatches = { kind = "SRV*" }\nignore_dispatches = { ward = ["7", "8"] }'
    use_profile(route(f'format = "json"\ndispatches = "@"\n{conditions}'))
    orders = [{"kind": "LAB1"}, {"kind": "SRV1", "ward": 7}, {"kind": "srv2", "no": "S", "pt": 1}]
    assert (post(orders[:2]), post(orders)) == ("", "")
    assert stored("srvyDrawupNo") == [("S",)]


def test_a_number_from_the_top_never_goes_to_several_patients(use_profile):
    use_profile(route('format = "xml"\ndispatches = "d"', mblNo='"//tel"'))
    batch = "<r><d><no>1</no><pt>A</pt><tel>010</tel></d><d><no>2</no><pt>{}</pt></d></r>"
    assert "several patients" in post(batch.format("B"))
    assert post(batch.format("A")) == ""


def test_a_missing_kind_is_not_taken_for_a_send(use_profile):
    use_profile(route('format = "json"', msgType='"misspelt"'))
    assert "misspelt is required" in post({"no": 1, "pt": 1, "kind": "CANCEL"})


def test_a_soap_action_is_compared_without_its_quotes(use_profile):
    use_profile(route('format = "xml"\nonly = { "header(SOAPAction)" = "urn:Send" }'))
    post("<r><no>1</no><pt>A</pt></r>", SOAPAction='"urn:Send"')
    assert stored("patno") == [("A",)]


def test_lines_of_text_are_a_batch(use_profile):
    fields = {"srvyDrawupNo": "'^(\\w+)'", "patno": "'\\|(\\d+)$'"}
    use_profile(route("format = 'text'\ndispatches = '^.+$'", **fields))
    post("S1|01\r\nS2|02\r\n")
    assert stored("srvyDrawupNo", "patno") == [("S1", "01"), ("S2", "02")]


def test_routes_at_one_path_are_chosen_by_their_conditions(use_profile):
    sends = route('format = "json"\nonly = { op = "add" }\nignore = { test = "true" }')
    cancels = route('format = "json"\nonly = { op = ["del"] }', msgType='{ default = "CANCEL" }')
    use_profile(sends + cancels)
    for extra in ({"op": "ADD"}, {"op": "del"}, {"op": "ping"}, {"op": "add", "test": True}):
        assert post({"no": "S", "pt": "P"} | extra) == ""
    assert stored("msgType") == [("",), ("CANCEL",)]


def test_a_charset_can_be_held_against_what_the_sender_declares(use_profile):
    use_profile(route('format = "form"\ncharset = "euc-kr"\nalways_charset = true'))
    post("no=%B0%A1&pt=1", "application/x-www-form-urlencoded; charset=ISO-8859-1")
    assert stored("srvyDrawupNo") == [("가",)]


def test_a_form_batchs_id_for_retries_may_stand_once_for_all(use_profile):
    use_profile(route('format = "form"\ndispatches = "no"\nretry = "trx"'))
    assert [post("trx=7&no=1&pt=A&no=2&pt=B") for _ in range(2)] == ["", ""]
    assert len(stored()) == 2


def test_what_each_dispatch_would_repeat_is_bounded(use_profile):
    use_profile(route('format = "xml"\ndispatches = "d"\nretry = "/r/@id"'))
    rows = "<d><no>1</no><pt>1</pt></d>" * 400
    assert "over 200 characters" in post(f'<r id="{"7" * 201}">{rows}</r>')
    assert "over 16 MiB" in post(f'<r xmlns:z="urn:{"z" * 50_000}">{rows}</r>')


def test_a_later_route_at_a_path_takes_batches_of_its_own_size(use_profile):
    single = route('format = "json"\nonly = { op = "one" }')
    use_profile(single + route('format = "json"\ndispatches = "all"'))
    large = {"no": 1, "pt": 1, "memo": "m" * 300_000}
    assert (post({"all": [large]}), post(large | {"op": "one"})) == (
        "",
        "The body is over 256 KiB.",
    )


@pytest.mark.parametrize(
    ("body", "charset"),
    [
        ("no=%41&pt=1", "x-user-defined"),
        ("--b\r\nContent-Disposition: form-data; name*0=a; name*=b\r\n\r\n1\r\n--b--", "utf-8"),
        (f'--b\r\nContent-Disposition: form-data; name="{";" * 200_000}\r\n\r\n--b--', "utf-8"),
    ],
    ids=["charset", "names", "long header"],
)
def test_an_odd_form_is_refused_rather_than_asked_for_again(use_profile, body, charset):
    use_profile(route('format = "form"'))
    response = post_to("/in", body.encode(), f"text/plain; charset={charset}", **AUTHORIZED)
    assert response.status_code in (400, 415)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('<!DOCTYPE r [<!ENTITY e SYSTEM "file:///etc/hostname">]><r><no>&e;</no></r>', "DOCTYPE"),
        ("<a>" * 33 + "</a>" * 33, "32 levels"),
        ("<a>" * 5000 + "</a>" * 5000, "32 levels"),
        ("<r><no>1</no><pt>1</pt><pt>2</pt></r>", "pt is given twice"),
        ("<r><no>1</no><pt><secret/></pt></r>", "pt must be a string"),
        ("<r><secret></r>", "not well-formed"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_xml_is_refused_without_being_quoted(use_profile, body, cause):
    use_profile(route('format = "xml"'))
    detail = post(body)
    assert (cause in detail, "secret" in detail, stored()) == (True, False, [])
