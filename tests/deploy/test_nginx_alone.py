"""deploy/nginx.conf in front of a bare socket, which shows just what would reach the product."""

import select
import socket
import ssl
from contextlib import ExitStack

import pytest

from testbed import clients
from testbed.waiting import DEADLINE_SECONDS, eventually
from tests.deploy.nginx import Nginx

TOKEN = "PLANTED-TOKEN"
MORE_THAN_SOCKETS_HOLD = 64 * 2**20


@pytest.fixture
def product():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(DEADLINE_SECONDS)
        yield server


@pytest.fixture
def nginx(product, tmp_path):
    with Nginx(tmp_path, product.getsockname()[1]).running() as nginx:
        yield nginx


@pytest.fixture(params=["public", "inner"])
def listener(nginx, request):
    return getattr(nginx, request.param)


def head(*headers, method="GET", path=f"/s/{TOKEN}"):
    return clients.head(f"{method} {path}", *headers).decode()


def test_a_request_reaches_the_product_only_once_it_is_whole(listener, product):
    with listener.send(head("Content-Length: 8", method="POST") + "half") as stalled:
        # nginx is one process, so by its answer to a later client it has read the stalled one.
        with listener.send("nonsense\r\n") as later:
            later.recv(1)
        assert select.select([product], [], [], 0)[0] == []
        stalled.sendall(b"rest")
        with product.accept()[0] as request, request.makefile("rb") as lines:
            while lines.readline().strip():
                pass
            assert lines.read(8) == b"halfrest"


def test_a_client_that_reads_nothing_does_not_hold_the_products_answer(listener, product):
    with listener.send(head()), product.accept()[0] as request:
        request.settimeout(DEADLINE_SECONDS)
        request.recv(4096)
        request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % MORE_THAN_SOCKETS_HOLD)
        request.sendall(bytes(MORE_THAN_SOCKETS_HOLD))
        assert request.recv(1) == b""


@pytest.mark.parametrize("path", ["/admin/export/", "/api/legacy/surveys/S-1/response"])
def test_patients_answers_never_wait_on_the_disk(nginx, product, path):
    with nginx.inner.send(head(path=path)), product.accept()[0] as request:
        request.settimeout(1)
        request.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % MORE_THAN_SOCKETS_HOLD)
        with pytest.raises(TimeoutError):  # only a temporary file could take it all
            request.sendall(bytes(MORE_THAN_SOCKETS_HOLD))


def test_what_a_client_says_of_its_address_or_scheme_is_dropped(listener, product):
    claims = [
        f"{name}: claimed"
        for usual in ("X-Forwarded-For", "X-Forwarded-Proto")
        for name in (usual, usual.replace("-", "_"), usual.replace("-", "."))
    ]
    with listener.send(head(*claims)), product.accept()[0] as request:
        lines = request.recv(4096).decode().splitlines()
    forwarded = {line for line in lines if "Forwarded" in line}
    assert forwarded == {"X-Forwarded-For: 127.0.0.1", "X-Forwarded-Proto: https"}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_before_1_2_is_refused(listener):
    listener.tls.set_ciphers("DEFAULT:@SECLEVEL=0")
    listener.tls.minimum_version = listener.tls.maximum_version = ssl.TLSVersion.TLSv1_1
    with pytest.raises(ssl.SSLError, match="ALERT_PROTOCOL_VERSION"):
        listener.send("")


def test_a_flood_from_one_address_leaves_the_others_their_pages(nginx, product):
    product.close()
    with nginx.public.client("127.0.0.2") as flooder:
        assert any(flooder.get("/s/x").status_code == 429 for _ in range(5000))
    assert nginx.public.request("GET", "/s/x", "127.0.0.3").status_code == 502


def test_no_failure_puts_a_token_or_a_survey_number_into_a_log(nginx, listener, product):
    product.close()
    requests = [
        head(f"Referer: https://localhost/s/{TOKEN}"),
        head("Content-Length: 900000000", method="POST"),
        head("Host: twice"),
        head(f"Cookie: {'c' * 10_000}"),
        head(path=f"/S/{TOKEN}"),
        head(path=f"/{TOKEN}"),
        head(path=f"/s/{TOKEN}/../../.."),
        head(path=f"/admin/?q={TOKEN}"),
        head(path=f"/api/legacy/surveys/{TOKEN}/response"),
        f"GET /s/{TOKEN} HTTP/9\r\n",
    ]
    for request in requests:
        with listener.send(request) as connection:
            connection.recv(1)
    eventually(lambda: nginx.logs().count(" upstream=") == len(requests), "a line for each")
    assert TOKEN not in nginx.logs()


def test_stalled_patients_leave_connections_to_the_hospital(nginx, product):
    product.close()
    half_a_post = head("Content-Length: 1000", method="POST") + "a=1"
    with ExitStack() as stalled:
        for n in range(800):
            stalled.enter_context(nginx.public.send(half_a_post, f"127.0.0.{2 + n % 20}"))
        assert nginx.inner.request("GET", "/healthz").status_code == 502  # it was passed on
