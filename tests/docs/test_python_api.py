"""The examples of docs/python-api.md, today's and the released ones, against servers that fit."""

import json
import os
import re
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.apps import AppConfig
from django.utils import timezone

from inbox.outbound.service import SERVICES
from inbox.topics import TOPICS
from standalone.supervisor import own_command
from survey.models import Assignment, Notice
from survey.notices import delivery_checks
from tests.releases import manual
from tests.support.driving import command, notify, row, send, work, work_to_the_end

PAGE = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text()
EXAMPLES = {
    "today": dict(re.findall(r"```python\n# (\w+)\.py.*?\n(.*?)```", PAGE, re.DOTALL)),
    "released": {file.stem: file.read_text() for file in manual.PYTHON.glob("*.py")},
}


class TheOtherSide(BaseHTTPRequestHandler):
    """Keeps what is posted, and finds it again by any of its fields."""

    def do_GET(self):
        wanted = dict(parse_qsl(urlsplit(self.path).query)).items()
        self.answer(200, [each for each in self.server.rows if wanted <= each.items()])

    def do_POST(self):
        posted = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop() if self.server.statuses else 200
        self.server.rows.append(posted | {"id": str(len(self.server.rows)), "state": "sent"})
        self.answer(status, self.server.rows[-1] | {"OK": True})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture(params=EXAMPLES)
def folder(request, tmp_path, monkeypatch):
    for name, source in EXAMPLES[request.param].items():
        (tmp_path / f"{name}.py").write_text(source)
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.fixture
def other_side(simulator, folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), TheOtherSide) as server:
        server.url, server.rows, server.statuses = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture
def gateway(other_side, configure, monkeypatch):
    monkeypatch.setenv("SMS_URL", other_side.url)
    configure(NOTICE_PROVIDER="sms_gateway.SmsGateway")
    return other_side


def test_the_hospital_client_looks_up_and_reports(other_side, configure):
    configure(HOSPITAL_URL=other_side.url, HOSPITAL_CLIENT="his_client.HisClient")
    other_side.rows.append({"no": "SV1", "DEPT": "ONC", "DAYS": 3})
    send(srvyDrawupNo="S-1", srvyNo="SV1", sendYn="N")
    send(srvyDrawupNo="S-2", srvyNo="SV2")
    work_to_the_end()
    assert Assignment.objects.get().valid_for.days == 3
    results = [(each["NO"], each["CD"]) for each in other_side.rows[1:]]
    assert results == [("S-1", "NOTICE_SKIPPED"), ("S-2", "FAILED")]


@pytest.mark.parametrize("state", ["delivered", "failed"])
def test_the_provider_sends_and_follows_a_notice(gateway, state):
    send()
    notify()
    [sms] = gateway.rows
    assert (sms["to"], sms["text"][:10]) == ("+821000001234", "환자 설문 http")
    for sms["state"], expected in (("sent", "ACCEPTED"), (state, state.upper())):
        Notice.objects.update(follow_at=timezone.now())
        delivery_checks.follow_notices()
        assert Notice.objects.get().state == expected


@pytest.mark.parametrize(("status", "state"), [(504, "ACCEPTED"), (422, "FAILED")])
def test_the_provider_sends_once_whatever_the_answer(gateway, status, state):
    gateway.statuses.append(status)
    send()
    notify()
    work_to_the_end()
    assert (len(gateway.rows), Notice.objects.get().state) == (1, state)


def test_the_script_requeues_one_cause(simulator, folder, capsys):
    chosen, other = send(formCd="PAIN07"), send(srvyDrawupNo="S-2", formCd="NOPE")
    work_to_the_end()
    command("shell", "--no-imports", "--command", (folder / "requeue_form.py").read_text())
    assert capsys.readouterr().out == f"Requeued #{chosen}\n"
    assert (row(chosen).status, row(other).status) == ("RECEIVED", "DEAD")


@pytest.fixture
def ward_board(other_side, monkeypatch):
    monkeypatch.setenv("BOARD_URL", other_side.url)
    AppConfig.create("ward_board.WardBoard").ready()
    yield sys.modules["ward_board"]
    del TOPICS["board"], SERVICES["board"]


def test_the_topic_delivers_and_is_on_the_screens(ward_board, other_side, viewer):
    ward_board.write("7", "The lift is out of order", "the porter")
    work()
    [note] = other_side.rows
    assert (note["ward"], note["text"]) == ("7", "The lift is out of order")
    assert "Note from the porter" in viewer.get("/admin/inbox/outboxentry/").text


@pytest.mark.parametrize("on_pythonpath", [True, False])
@pytest.mark.live
def test_a_module_is_found_by_pythonpath_and_not_in_the_working_folder(folder, on_pythonpath):
    environ = os.environ | {"HOSPITAL_CLIENT": "his_client.HisClient", "DJANGO_SETTINGS_MODULE": ""}
    environ["PYTHONPATH"] = str(folder) if on_pythonpath else ""
    check = subprocess.run(own_command("check"), env=environ, cwd=folder, capture_output=True)
    assert (check.returncode == 0) == (b"names no class" not in check.stderr) == on_pythonpath
