"""Messages with planted secrets, led through every kind of error and on to their answer."""

import json
from http.server import BaseHTTPRequestHandler

from legacy_adapter.outbound.hospital_client import HospitalClient
from simulator.faults import Fault
from simulator.patients import send_answers
from testbed.stack import INTAKE
from testbed.waiting import eventually

TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
PLANTED = {"patno": "PLANTED-PATNO", "patNm": "PLANTED-NAME", "mblNo": "010-0000-4321"}
MESSAGE = {"srvyDrawupNo": "PLANTED-SURVEY", "formCd": "LATER", **PLANTED}


class CarelessClient(HospitalClient):
    def survey(self, survey_code):
        if survey_code == "CRASH":
            raise ValueError(PLANTED)
        return super().survey(survey_code)


class Sink(BaseHTTPRequestHandler):
    """Takes spans and alerts."""

    def do_POST(self):
        self.server.bodies[self.path].append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *args):
        pass


def go_through_errors_and_success(stack, sink):
    simulator, echo = stack.simulator, json.dumps(PLANTED)
    simulator.faults["results"] = Fault("fail", status=400, body=echo, times=1)
    simulator.faults["alimtalk"] = Fault("fail", body=echo, times=1)
    stack.http.post(
        INTAKE, json=MESSAGE, headers={"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-01"}
    )
    stack.post(MESSAGE | {"srvyDrawupNo": "PLANTED-2", "srvyNo": "CRASH"})
    stack.post(MESSAGE | {"msgType": "PLANTED"})
    stack.http.post(INTAKE, json=MESSAGE, headers={"Authorization": "Bearer PLANTED-KEY"})
    eventually(lambda: len(sink.bodies["/alerts"]) == 4, "alerts of two causes and two refusals")

    stack.sql("UPDATE survey_form SET code = 'LATER' WHERE code = 'QOL02'")
    stack.command("inbox_requeue", "1")
    link = eventually(lambda: simulator.alimtalk.messages)[0]["url"]
    assert send_answers(stack.http, link, {"q0": "0", "q1": "PLANTED"}).status_code == 200
    assert send_answers(stack.http, link, {"q0": "0"}).status_code == 303
    # Two alerts recover: the form's, and that of the request with a bad key, whose survey has come.
    eventually(lambda: len(sink.bodies["/alerts"]) == 6 and stack.is_drained(), "the recovery")
    return link
