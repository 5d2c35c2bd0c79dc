"""The health routes of a real install, while one of its servers hangs."""

import signal
from contextlib import contextmanager

import pytest

from standalone.ports import free_port
from testbed.waiting import eventually


@pytest.fixture(scope="module")
def get(shared_stack):
    """From a web that gives up on the database as soon as a real one does."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with shared_stack.beside("web", PORT=str(port), DATABASE_TIMEOUT_SECONDS="4") as web:
        shared_stack.wait_until_ready(url, web)
        yield lambda path: shared_stack.http.get(url + path)


@contextmanager
def hung(stack, server):
    stack.signal(server, signal.SIGSTOP)
    try:
        yield
    finally:
        stack.signal(server, signal.SIGCONT)
        eventually(lambda: stack.http.get("/health").is_success, "all to be well again")


def test_the_install_is_ready_without_redis_and_says_that_redis_is_away(shared_stack, get):
    with hung(shared_stack, "redis"):
        assert shared_stack.http.get("/readyz").status_code == 200
        assert get("/health").json()["broker"] == "away"
        assert "survey_inbox_redis_up 0.0" in get("/metrics").text


def test_without_postgresql_it_is_alive_but_not_ready(shared_stack, get):
    with hung(shared_stack, "postgres"):
        assert [get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
        assert "survey_inbox_database_up 0.0" in get("/metrics").text
