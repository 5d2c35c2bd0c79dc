"""The web server on a real socket, with one process and one thread in each lane."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPResponse

import httpx
import psutil
import pytest
from django.conf import settings

from standalone.ports import free_port
from standalone.supervisor import tie_to_this_process
from standalone.web.body import LANE_BYTES
from standalone.web.lanes import MAX_QUEUED
from standalone.web.server import raise_file_limit
from testbed.clients import connected, half_a_post, head, is_dropped
from testbed.stack import stop
from testbed.waiting import eventually
from tests.standalone.web.toy import CHUNK
from tests.support.sockets import listens

pytestmark = pytest.mark.live

UPLOAD_BYTES = settings.FILE_UPLOAD_MAX_MEMORY_SIZE
ENDLESS = head("GET /stream/1000000000")
STALLS = {
    "silent": b"",
    "half the headers": head("GET /")[:-5],
    "idle": head("GET /"),
    "half the body": half_a_post("/"),
    "never reads": ENDLESS,
}


class Web(httpx.Client):
    def seen(self):
        return self.get("/healthz").json()

    def is_listening(self):
        return listens(self.base_url.port)

    def release(self):
        [child] = psutil.Process(self.process.pid).children()
        child.send_signal(signal.SIGUSR1)


@contextmanager
def started(read_seconds=600, log=None, **others):
    port = free_port()
    chosen = {
        "PORT": port,
        "WEB_PROCESSES": 1,
        "WEB_THREADS": 1,
        "WEB_READ_SECONDS": read_seconds,
        **others,
    }
    url = f"http://127.0.0.1:{port}"
    with Web(base_url=url, timeout=60, trust_env=False) as web:
        web.url = url
        web.process = subprocess.Popen(
            [sys.executable, "-m", "tests.standalone.web.toy"],
            env=os.environ | {name: str(value) for name, value in chosen.items()},
            stderr=log,
            preexec_fn=tie_to_this_process(signal.SIGKILL),
        )
        try:
            eventually(web.is_listening)
            yield web
        finally:
            stop(web.process)


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    log_file = tmp_path_factory.mktemp("web") / "log"
    with log_file.open("wb") as log, started(log=log) as web:
        web.log_file = log_file
        yield web


@pytest.mark.parametrize("stall", STALLS)
def test_a_client_that_stalls_holds_no_thread(web, stall):
    with connected(web.url, STALLS[stall], 3):
        assert web.get("/").status_code == 200


@pytest.fixture(scope="module")
def stalled_clients():
    """By kind of stall. They all wait out the web's one second at the same time."""
    with started(read_seconds=1) as web, ExitStack() as cleanup:
        yield {
            stall: cleanup.enter_context(connected(web.url, sent))[0]
            for stall, sent in STALLS.items()
        }


@pytest.mark.parametrize("stall", STALLS)
def test_a_client_that_stalls_is_dropped(stalled_clients, stall):
    eventually(lambda: is_dropped(stalled_clients[stall]))


def test_connections_past_the_inherited_limit_on_files_keep_nobody_out(web):
    with connected(web.url, b"", 700):
        assert httpx.get(web.url, timeout=60, trust_env=False).status_code == 200


@pytest.mark.parametrize(
    "sent",
    [half_a_post("/"), head("POST /", "Transfer-Encoding: chunked") + b"3\r\na=1\r\n"],
    ids=["with a length", "chunked"],
)
def test_a_body_cut_short_is_not_handed_over(web, sent):
    with connected(web.url, sent) as [client]:
        client.shutdown(socket.SHUT_WR)
        assert client.recv(12) in (b"HTTP/1.1 400", b"")


def test_a_chunked_body_is_handed_over_with_its_length(web):
    given = web.post("/", content=iter([b"a", b"bc"])).json()
    assert (given["size"], given["CONTENT_LENGTH"]) == (3, "3")


def test_an_upload_is_taken_up_to_the_limit(web):
    assert web.post("/", content=b"x" * UPLOAD_BYTES).json()["size"] == UPLOAD_BYTES
    with connected(web.url, head("POST /", f"Content-Length: {UPLOAD_BYTES + 1}")) as [client]:
        assert client.recv(12) == b"HTTP/1.1 413"


@pytest.mark.parametrize(("path", "said"), [("/admin/", "본문이"), ("/metrics", "The body")])
def test_only_the_console_is_refused_in_the_browsers_language(web, path, said):
    sent = head(f"POST {path}", f"Content-Length: {UPLOAD_BYTES + 1}", "Accept-Language: ko")
    with connected(web.url, sent) as [client], HTTPResponse(client) as answer:
        answer.begin()
        assert answer.read().decode().startswith(said)


def test_stalled_uploads_use_up_only_their_own_lanes_room_for_large_bodies(web):
    def status(path, size):
        return web.post(path, content=b"x" * size).status_code

    nearly_all = head("POST /", f"Content-Length: {UPLOAD_BYTES}") + b"x" * (UPLOAD_BYTES - 1)
    with connected(web.url, nearly_all, LANE_BYTES // UPLOAD_BYTES):
        eventually(lambda: status("/", 20_000) == 503)
        assert (status("/", 1000), status("/s/x", 20_000)) == (200, 200)
    eventually(lambda: status("/", 20_000) == 200)


def test_a_long_answer_arrives_whole(web):
    assert web.get("/stream/500").content == CHUNK * 500


def test_a_long_answer_is_made_only_as_it_is_read_and_ends_with_its_client():
    with started() as web:
        with connected(web.url, ENDLESS) as [client]:
            client.recv(1)
            for _ in range(500):  # each takes turns with the stream on the lane's one thread
                web.get("/")
            assert web.seen()["made"] < 300
        eventually(lambda: web.seen()["closed"])


def test_a_lane_with_too_long_a_queue_refuses():
    raise_file_limit()  # for this side of the connections
    with started() as web, connected(web.url, head("GET /wait"), MAX_QUEUED + 1) as clients:
        try:
            for client in clients:
                client.setblocking(False)
            assert eventually(lambda: b"".join(map(_status_line, clients))) == b"HTTP/1.1 503"
            assert web.get("/s/x").status_code == 200
        finally:
            web.release()


def _status_line(client):
    with suppress(BlockingIOError):
        return client.recv(12)
    return b""


def test_a_stop_finishes_the_request_in_hand():
    with started() as web, connected(web.url, head("GET /wait")) as [client]:
        eventually(lambda: web.seen()["waiting"])
        web.process.terminate()
        eventually(lambda: not web.is_listening())
        web.release()
        assert client.recv(12) == b"HTTP/1.1 200"
        assert web.process.wait(60) == 0


def test_an_errors_words_stay_out_of_the_log(web):
    assert web.get("/fail?Hong").status_code == 500
    logged = web.log_file.read_text()
    assert ("ValueError" in logged, "Hong" in logged) == (True, False)


@pytest.mark.parametrize(
    ("lines", "key", "value"),
    [
        ("X_Forwarded_Proto:https", "HTTP_X_FORWARDED_PROTO", None),
        ("X-Forwarded_For:a", "HTTP_X_FORWARDED_FOR", None),
        ("X-Forwarded-For:a X_Forwarded_For:b X-Forwarded-For:c", "HTTP_X_FORWARDED_FOR", "a,c"),
        ("Idempotency_Key:a", "HTTP_IDEMPOTENCY_KEY", "a"),
        ("Idempotency-Key:a Idempotency_Key:b", "HTTP_IDEMPOTENCY_KEY", "a"),
        ("Content_Type:a", "CONTENT_TYPE", None),
        ("Content-Type:a Content-Type:b", "CONTENT_TYPE", "a"),
        ("Cookie:a=1 Cookie:b=2", "HTTP_COOKIE", "a=1;b=2"),
    ],
)
def test_a_header_cannot_pass_for_another(web, lines, key, value):
    headers = [tuple(line.split(":")) for line in lines.split()]
    assert web.get("/", headers=headers).json().get(key) == value
