"""The web server under a profile that reads a query, and so behind its relay."""

import json
import signal
import socket
from http.client import HTTPResponse

import psutil
import pytest
from django.test import Client

from testbed.clients import connected, half_a_post, is_dropped
from testbed.waiting import eventually
from tests.legacy_adapter.profile.samples import route, stored
from tests.standalone.web.test_server import UPLOAD_BYTES, started
from tests.standalone.web.toy import CHUNK
from tests.support.driving import AUTHORIZED

pytestmark = pytest.mark.live

PROFILE = route('format = "form"\nmethod = "GET"\ncharset = "EUC-KR"', patNm='"name"')
NAME = '똠 "길동" #1'


@pytest.fixture(scope="module")
def profile_file(tmp_path_factory):
    file = tmp_path_factory.mktemp("relay") / "profile.toml"
    file.write_text(PROFILE)
    return file


@pytest.fixture(scope="module")
def web(profile_file):
    with started(HOSPITAL_PROFILE=profile_file) as web:
        yield web


def line_to(web):
    return socket.create_connection(("127.0.0.1", web.base_url.port), 60)


def answer_on(line):
    response = HTTPResponse(line)
    response.begin()
    return response


def seen_of(web, request):
    with line_to(web) as line:
        line.sendall(request)
        return json.load(answer_on(line))


def test_raw_euc_kr_in_a_query_is_read(web, db, use_profile):
    request = f"GET /in?no=S%2D1&pt=7&name={NAME} HTTP/1.1\r\nHost: x\r\n\r\n".encode("cp949")
    query = seen_of(web, request)["QUERY_STRING"]
    use_profile(PROFILE)
    assert Client().get("/in", QUERY_STRING=query, headers=AUTHORIZED).status_code == 200
    assert stored("srvyDrawupNo", "patNm") == [("S-1", NAME)]


def test_the_clients_address_is_its_own(web):
    seen = seen_of(web, b"\r\nGET / HTTP/1.1\r\nX-Relayed-Client: 192.0.2.1\r\n\r\n")
    assert (seen["REMOTE_ADDR"], "HTTP_X_RELAYED_CLIENT" in seen) == ("127.0.0.1", False)


def test_a_second_request_on_a_connection_is_not_read(web):
    with line_to(web) as line:
        line.sendall(b"GET / HTTP/1.1\r\n\r\n" * 2)
        received = line.makefile("rb").read().lower()
    assert (received.count(b"http/1.1 200"), b"connection: close" in received) == (1, True)


def test_bodies_pass_both_ways(web):
    assert web.post("/", content=CHUNK * 20).json()["size"] == len(CHUNK) * 20
    assert web.get("/stream/20").content == CHUNK * 20


def test_a_body_that_is_too_large_gets_its_answer(web):
    with line_to(web) as line:
        line.sendall(b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\nabc" % (UPLOAD_BYTES + 1))
        assert answer_on(line).status == 413


def test_what_is_no_http_gets_400(web):
    with line_to(web) as line:
        line.sendall(b"hello\r\n")
        assert answer_on(line).status == 400


def test_a_request_that_comes_before_granian_listens_is_answered(profile_file):
    with started(HOSPITAL_PROFILE=profile_file, STARTS_SLOWLY="yes") as web:
        assert web.get("/").status_code == 200


def test_clients_that_stall_hold_up_nobody_and_are_dropped(profile_file):
    with started(read_seconds=1, HOSPITAL_PROFILE=profile_file) as web:
        for sent in (b"GET /", half_a_post("/")):
            with connected(web.url, sent, 3) as lines:
                assert web.get("/").status_code == 200
                eventually(lambda: all(map(is_dropped, lines)))


def test_a_request_in_hand_is_answered_before_the_web_stops(profile_file):
    with started(HOSPITAL_PROFILE=profile_file) as web, line_to(web) as line:
        line.sendall(b"GET /wait HTTP/1.1\r\n\r\n")
        eventually(lambda: web.seen()["waiting"])
        [child] = psutil.Process(web.process.pid).children()
        web.process.terminate()
        child.send_signal(signal.SIGUSR1)
        assert answer_on(line).status == 200
        assert web.process.wait(60) == 0
