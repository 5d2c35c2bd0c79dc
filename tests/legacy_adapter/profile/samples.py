"""Sample requests, routes and results, and ways to send and read them."""

import base64
import json
import tomllib
from urllib.parse import urlencode
from xml.sax.saxutils import escape

from django.test import Client

from inbox.models import Message
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.profile.paths import Parcel
from legacy_adapter.profile.routes import Route
from testbed.stack import KEY
from tests.support.driving import PATIENT

NEXACRO = "http://www.nexacroplatform.com/platform/dataset"


def entry(number=1, **changes):
    return {
        "DRAW_NO": f"D-{number}",
        "ORD_SEQ": f"O{number}",
        "PT_NO": f"{7000 + number:08}",
        "FORM_ID": "PAIN01",
        "PROC_GB": "01",
        "PT_NM": f"환자{number}",
        "HP1": "010",
        "HP2": "0000",
        "HP3": f"{number:04}",
        "SMS_YN": "1",
    } | changes


def envelope(entries, transaction="T-1"):
    body = {"header": {"TRX_ID": transaction}, "body": {"list": entries}}
    return json.dumps(body, ensure_ascii=False).encode()


def post_to(path, body, content_type="text/plain", **headers):
    return Client(enforce_csrf_checks=True).generic(
        "POST", path, body, content_type, headers=headers
    )


def post_envelope(body, key=KEY):
    """The answer's header."""
    response = post_to("/his/survey/send.do", body, **{"X-API-KEY": key})
    assert response.status_code == 200
    return response.json()["header"]


def service_answer(code="0000", **body):
    return json.dumps({"header": {"RESULT_CD": code, "RESULT_MSG": "as it says"}, "body": body})


def dataset(rows, key=KEY):
    cells = ("".join(f'<Col id="{k}">{escape(v)}</Col>' for k, v in row.items()) for row in rows)
    return (
        f'<?xml version="1.0" encoding="euc-kr"?><Root xmlns="{NEXACRO}">'
        f'<Parameters><Parameter id="authKey">{key}</Parameter></Parameters>'
        f'<Dataset id="ds_send"><Rows>{"".join(f"<Row>{each}</Row>" for each in cells)}</Rows>'
        "</Dataset></Root>"
    ).encode("cp949")


def post_form(credentials=f"his:{KEY}", **changes):
    fields = {"seq": "F-7", "ptno": "007", "form": "PAIN01", "tel": "01000000007"} | changes
    basic = f"Basic {base64.b64encode(credentials.encode()).decode()}"
    body, kind = urlencode(fields, encoding="cp949"), "application/x-www-form-urlencoded"
    response = post_to("/survey/recv.jsp", body, kind, Authorization=basic)
    return response.status_code, response.content.decode("cp949")


PLAIN_FIELDS = {"srvyDrawupNo": '"no"', "patno": '"pt"', "formCd": '{ default = "PAIN01" }'}


def route(keys, **fields):
    lines = "\n".join(f"{name} = {value}" for name, value in (PLAIN_FIELDS | fields).items())
    answer = 'format = "text"\nbody = "{{ detail }}"'
    return (
        f'[[intake]]\npath = "/in"\n{keys}\n[intake.fields]\n{lines}\n[intake.answer]\n{answer}\n'
    )


def stored(*fields):
    readings = Message.objects.filter(box="inbox").order_by("id").values_list("reading", flat=True)
    return [tuple(reading.get(field, "") for field in fields) for reading in readings]


def read(route_text, body, *fields):
    """Read a body by a route, with no database. Gives the refusal's detail, and the fields."""
    [written] = tomllib.loads(route_text)["intake"]
    body = body if isinstance(body, str) else json.dumps(body)
    arrival = Arrival(Parcel(body.encode()), is_admitted=True)
    reception = receiving.read([Route.model_validate(written)], arrival)
    readings = [found.message.reading for found in reception.found]
    values = [tuple(reading.get(field, "") for field in fields) for reading in readings]
    return reception.refusal.detail if reception.refusal else "", values


RESULT = {
    "resultId": "9d1c3f0e-0000-4000-8000-000000000001",
    "srvyDrawupNo": "S-1",
    "patno": PATIENT,
    "formCd": "PAIN01",
    "resultYn": "Y",
    "resultCd": "ANSWERED",
    "reason": "",
    "occurredAt": "2027-03-01T10:15:00.000+09:00",
}
