"""Intake on a real install, whatever other clients do."""

import json
import socket
from contextlib import ExitStack

import httpx
import psycopg
import pytest

from standalone.ports import free_port
from testbed.clients import STALLS, connected, half_a_post, head
from testbed.stack import INTAKE, KEY
from testbed.waiting import eventually
from tests.support.driving import MESSAGE

BLOCKED = "SELECT 1 FROM pg_locks WHERE NOT granted AND relation = %s::regclass"


@pytest.fixture(scope="module")
def proxied(shared_stack):
    """The URL of a web behind a proxy on loopback, which admits one address without a key."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    access = {"TRUSTED_PROXIES": "127.0.0.1", "INTAKE_ALLOWED_NETWORKS": "192.0.2.7"}
    with shared_stack.beside("web", PORT=str(port), WEB_READ_SECONDS="3", **access) as web:
        shared_stack.wait_until_ready(url, web)
        yield url


def test_stalled_clients_delay_no_message(running):
    with ExitStack() as cleanup:
        stalled = {
            name: cleanup.enter_context(connected(running.url, sent, 20))
            for name, sent in STALLS.items()
        }
        assert running.post(MESSAGE).status_code == 200
        assert not any(map(is_answered, stalled["half a login"]))


@pytest.mark.parametrize(
    ("path", "table"), [("/admin/", "django_session"), ("/s/unknown", "survey_notice")]
)
def test_slow_pages_delay_no_message_and_no_probe(running, path, table):
    request = head(f"GET {path}", f"Cookie: sessionid={'s' * 32}")
    with psycopg.connect(running.setting("DATABASE_URL")) as database:
        database.execute(f"LOCK {table}")
        with connected(running.url, request, 40) as slow:
            eventually(lambda: len(running.sql(BLOCKED, table)) >= 8, "every thread to be taken")
            assert running.post(MESSAGE).status_code == 200
            assert running.http.get("/readyz").status_code == 200
            assert not any(map(is_answered, slow))


def is_answered(client):
    client.setblocking(False)
    try:
        return bool(client.recv(1))
    except BlockingIOError:
        return False


def test_a_message_that_stalls_is_refused_in_the_usual_form(running, proxied):
    sent = half_a_post(INTAKE, f"Authorization: Bearer {KEY}").replace(
        b"x-www-form-urlencoded", b"json"
    )
    with connected(proxied, sent) as [client]:
        answer = client.makefile("rb").read()
    assert answer.startswith(b"HTTP/1.1 408")
    assert b"x-result-code: ERROR" in answer
    assert b'"error":"too_slow"' in answer


def test_a_message_cut_short_is_not_stored_although_it_is_valid_so_far(running):
    body = json.dumps(MESSAGE).encode()
    sent = head(
        f"POST {INTAKE}", f"Authorization: Bearer {KEY}", f"Content-Length: {len(body) + 1}"
    )
    refused = 'intake_requests_total{outcome="refused",status="400"}'

    def refusals():
        return [line for line in running.http.get("/metrics").text.splitlines() if refused in line]

    before = refusals()
    with connected(running.url, sent + body) as [client]:
        client.shutdown(socket.SHUT_WR)
        eventually(lambda: refusals() != before)
    assert not running.sql("SELECT 1 FROM inbox_message")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"X-Forwarded-For": "192.0.2.7"}, 200),
        ({"X_Forwarded_For": "192.0.2.7"}, 401),
        ({"X-Forwarded-For": "198.51.100.1", "X_Forwarded_For": "192.0.2.7"}, 401),
    ],
)
def test_a_client_cannot_pick_its_address_with_underscores(running, proxied, headers, status):
    answer = httpx.post(
        proxied + INTAKE, json=MESSAGE, headers=headers, timeout=60, trust_env=False
    )
    assert answer.status_code == status
