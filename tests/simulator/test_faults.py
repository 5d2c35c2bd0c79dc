"""The simulator's controls, over HTTP."""

import socket

import httpx
import pytest

from simulator import alimtalk
from simulator.faults import Fault
from simulator.sender_profile import SenderProfile
from simulator.server import Simulator

REQUESTS = {
    "lookups": ("GET", "/surveys/SV1"),
    "results": ("POST", "/survey-results"),
    "alimtalk": ("GET", "/alimtalk/v2.3/appkeys/app/messages?requestId=1"),
}


@pytest.fixture
def simulator():
    with Simulator(speed=0) as simulator:
        yield simulator


@pytest.fixture
def http(simulator):
    headers = {"X-Secret-Key": alimtalk.SECRET_KEY}
    with httpx.Client(base_url=simulator.url, headers=headers, timeout=60) as client:
        yield client


@pytest.mark.parametrize("service", REQUESTS)
def test_each_service_answers_with_any_status(http, service):
    for status in (204, 304, 400, 404, 422, 429, 503):
        http.post(f"/faults/{service}", data={"mode": "fail", "status": status})
        assert http.request(*REQUESTS[service]).status_code == status


def test_a_request_that_is_cut_short_is_dropped_quietly(simulator, capsys):
    with socket.create_connection(simulator.server_address, timeout=60) as client:
        client.sendall(b"POST /survey-results HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")
        client.shutdown(socket.SHUT_WR)
        assert client.recv(1) == b""
    assert (simulator.requests["results"], capsys.readouterr().err) == (0, "")


def test_a_status_strikes_only_the_requests_named(http):
    http.post("/faults/lookups", data={"mode": "fail", "status": 409, "only": "SV2"})
    assert [http.get(f"/surveys/{code}").status_code for code in ("SV1", "SV2")] == [200, 409]


def test_the_provider_answers_with_any_code_so_many_times(http):
    http.post("/faults/alimtalk", data={"mode": "code", "code": -1016, "times": 1})
    answers = [http.request(*REQUESTS["alimtalk"]).json() for _ in range(2)]
    assert [answer["header"]["resultCode"] for answer in answers] == [-1016, 0]


@pytest.mark.parametrize(
    ("form", "wrong"),
    [
        ({"mode": "code"}, "mode"),
        ({"mode": "fail", "status": 99}, "status"),
        ({"mode": "slow", "seconds": "nan"}, "seconds"),
        ({"mode": "fail", "staus": 404}, "staus"),
    ],
)
def test_a_fault_that_makes_no_sense_is_refused(http, simulator, form, wrong):
    answer = http.post("/faults/lookups", data=form)
    assert (answer.status_code, list(answer.json())) == (400, [wrong])
    assert simulator.faults["lookups"] == Fault()


def test_the_page_sets_faults_and_the_profile(simulator, new_page):
    page = new_page()
    page.goto(simulator.url)

    def apply(name, choice, label, value):
        form = page.get_by_role("form", name=name)
        form.get_by_role("combobox").select_option(choice)
        form.get_by_label(label).fill(value)
        with page.expect_navigation():
            form.get_by_role("button").click()

    apply("lookups", "slow", "Seconds (slow)", "0.5")
    apply("results", "fail", "Status (fail)", "404")
    apply("alimtalk", "code", "Result code", "-3010")
    apply("sender profile", "yes", "Daily limit", "1000")
    assert simulator.faults == {
        "lookups": Fault("slow", seconds=0.5),
        "results": Fault("fail", status=404),
        "alimtalk": Fault("code", code=-3010),
        "alerts": Fault(),
    }
    assert simulator.alimtalk.profile == SenderProfile(restricted=True, daily_limit=1000)
