"""Posts that reach a real web server cut off, in chunks, or too large."""

import socket
from urllib.parse import urlsplit

import pytest

from testbed import clients
from tests.support.questionnaires import item

FORM = "application/x-www-form-urlencoded"
BODY = b"version=1&told=&base=&consent0=yes&q0=no+appetite+and+chest+pain"


@pytest.fixture
def address(link_to):
    return link_to(item("q", "text"))


def stored(running):
    response = running.read_response("S-1")
    return response.is_success and response.json()["item"][0]["answer"][0]["valueString"]


def test_a_post_that_is_cut_off_stores_nothing_and_a_chunked_retry_all(running, address):
    head = clients.head(
        f"POST {urlsplit(address).path}", f"Content-Type: {FORM}", f"Content-Length: {len(BODY)}"
    )
    with clients.connected(running.url, head + BODY[:-15]) as [phone]:
        phone.shutdown(socket.SHUT_WR)
        assert b" 303 " not in phone.recv(4096)
    assert not stored(running)
    running.http.post(address, content=iter([BODY[:20], BODY[20:]]), headers={"Content-Type": FORM})
    assert stored(running) == "no appetite and chest pain"


def test_a_large_upload_is_refused_unread_in_her_language(running, address):
    headers = ("Content-Type: multipart/form-data; boundary=b", f"Content-Length: {50 * 2**20}")
    head = clients.head(f"POST {urlsplit(address).path}?lang=en", *headers)
    with clients.connected(running.url, head) as [phone]:
        answer = phone.makefile("rb").read()
    assert (answer[:12], b"That was too much to send" in answer) == (b"HTTP/1.1 413", True)
