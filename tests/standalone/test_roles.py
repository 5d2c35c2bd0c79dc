"""Web, worker and beat as separate programs, on servers that are not theirs."""

import os
import re
import secrets

import psycopg
import pytest

from simulator.faults import Fault
from standalone.ports import free_port
from testbed.stack import stop
from testbed.waiting import eventually
from tests.support.driving import MESSAGE


def on_a_new_database():
    name = f"apart_{secrets.token_hex(4)}"
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
    return {
        "DATABASE_URL": re.sub(r"\w+$", name, os.environ["DATABASE_URL"]),
        "REDIS_URL": re.sub(r"0$", "1", os.environ["REDIS_URL"]),
        "SECRET_KEY": "s" * 50,
        "ENCRYPTION_KEYS": "k" * 32,
    }


@pytest.fixture(scope="module")
def apart(installs):
    """Web and beat. A test that needs a worker starts one."""
    with installs.empty(**on_a_new_database()) as stack:
        stack.command("migrate")
        web, _ = stack.spawn("web"), stack.spawn("beat")
        stack.with_sample_forms().wait_until_ready(stack.url, web)
        yield stack


def test_a_database_without_tables_is_named(installs):
    with installs.empty(**on_a_new_database()) as stack:
        assert "Run `survey-inbox migrate`" in stack.command("web", check=False).stderr


def test_together_they_are_healthy_and_need_no_home(apart):
    with apart.beside("worker"):
        eventually(lambda: apart.http.get("/health").status_code == 200, "all to be well")
    assert not apart.home.exists()


def test_one_queues_worker_runs_by_itself(apart):
    with apart.beside("worker", "--queue", "registration"):
        alone = {"srvyDrawupNo": "alone", "srvyNo": "alone", "sendYn": "N"}
        status = f"/api/legacy/messages/{apart.post(MESSAGE | alone).json()['id']}"
        eventually(lambda: apart.http.get(status).json()["status"] == "COMPLETED")


def test_sigterm_finishes_the_message_in_hand(apart):
    apart.simulator.faults["lookups"] = Fault("slow", seconds=1.5)
    apart.simulator.requests.clear()
    with apart.beside("worker") as worker:
        eventually(lambda: apart.http.get("/health").status_code == 200, "all to be well")
        message = apart.post(MESSAGE).json()["id"]
        eventually(lambda: apart.simulator.requests["lookups"])
        assert stop(worker) == 0
    assert apart.http.get(f"/api/legacy/messages/{message}").json()["status"] == "COMPLETED"


def test_a_web_for_patients_serves_nothing_else(apart):
    port = free_port()
    patients = f"http://127.0.0.1:{port}"
    with apart.beside("web", SERVE="patients", PORT=str(port)) as web:
        apart.wait_until_ready(patients, web)
        assert "설문" in apart.http.get(f"{patients}/s/unknown").text
        for path in ("/admin/login/", "/metrics", "/api/schema"):
            assert apart.http.get(path).status_code == 200
            assert apart.http.get(patients + path).status_code == 404
        assert "not_found" in apart.http.get("/api/legacy/messages/0").text
        refused = apart.http.get(f"{patients}/api/legacy/messages/0")
        assert (refused.status_code, "not_found" in refused.text) == (404, False)
