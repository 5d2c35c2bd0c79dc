"""Requests as the hospitals of the example profiles write them."""

import base64
import json
from urllib.parse import urlencode
from xml.sax.saxutils import escape

from django.test import Client

from testbed.stack import KEY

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
