"""The health routes of a real install, while one of its servers hangs."""

import signal
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="module")
def shared_settings():
    return {"DATABASE_TIMEOUT_SECONDS": "4"}


@contextmanager
def hung(stack, server):
    stack.signal(server, signal.SIGSTOP)
    try:
        yield
    finally:
        stack.signal(server, signal.SIGCONT)
        stack.wait_until_ready(stack.url, stack.process)


def test_it_is_ready_without_redis_and_says_that_redis_is_away(shared_stack):
    get = shared_stack.http.get
    with hung(shared_stack, "redis"):
        assert get("/readyz").status_code == 200
        assert get("/health").json()["broker"] == "away"
        assert "survey_inbox_redis_up 0.0" in get("/metrics").text


def test_without_postgresql_it_is_alive_but_not_ready(shared_stack):
    get = shared_stack.http.get
    with hung(shared_stack, "postgres"):
        assert [get(path).status_code for path in ("healthz", "readyz")] == [200, 503]
        assert "survey_inbox_database_up 0.0" in get("/metrics").text


def test_metrics_want_their_token(shared_stack):
    wrong = {"Authorization": "Bearer no"}
    assert shared_stack.http.get("/metrics", headers=wrong).status_code == 401
