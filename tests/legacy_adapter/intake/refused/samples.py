"""Requests for the example profiles, and what was kept of them."""

import json

from django.test import Client

from inbox.monitoring import alert_conditions
from legacy_adapter.intake.refused.capture import Capture
from legacy_adapter.models import RefusedRequest
from testbed.stack import INTAKE, KEY
from tests.support.driving import MESSAGE

BATCHES = "/his/survey/send.do"
DATASETS = "/nexacro/survey.xml"
LIST = "/admin/legacy_adapter/refusedrequest/"


def dispatch(patient, **fields):
    usual = {"DRAW_NO": f"D-{patient}", "PT_NO": patient, "FORM_ID": "PAIN01", "PROC_GB": "01"}
    return usual | {"PT_NM": f"Name of {patient}"} | fields


def batch(*dispatches):
    return json.dumps({"header": {"TRX_ID": "T-1"}, "body": {"list": dispatches}}).encode()


def post_to(path, body, key=KEY, address="127.0.0.1", content_type="text/plain", **headers):
    headers = {"X-API-KEY": key} | headers
    return Client().generic("POST", path, body, content_type, headers=headers, REMOTE_ADDR=address)


def with_a_wrong_key(**fields):
    post_to(INTAKE, json.dumps(MESSAGE | fields), content_type="application/json")


def dataset(key, *patients, job="I"):
    rows = "".join(
        f'<Row><Col id="srvyDrawupNo">D-{each}</Col><Col id="patno">{each}</Col>'
        f'<Col id="formCd">PAIN01</Col><Col id="patNm">김하늘</Col>'
        f'<Col id="jobGb">{job}</Col></Row>'
        for each in patients
    )
    return (
        '<Root xmlns="http://www.nexacroplatform.com/platform/dataset"><Parameters>'
        f'<Parameter id="authKey">{key}</Parameter></Parameters>'
        f'<Dataset id="ds_send"><Rows>{rows}</Rows></Dataset></Root>'
    ).encode("euc-kr")


def kept():
    return RefusedRequest.objects.get()


def kept_file():
    return Capture.of(kept()).as_file()


def alerts():
    return [each for each in alert_conditions.find_present(set()) if each.key.startswith("refused")]
