"""Web, worker and beat as separate programs, on servers that are not theirs."""

import re

import pytest

from config.setting_sources import read_dotenv
from simulator.faults import Fault
from standalone import servers
from standalone.ports import free_port
from standalone.supervisor import Supervisor
from testbed.stack import stop
from testbed.waiting import eventually
from tests.support.driving import MESSAGE


@pytest.fixture(scope="module")
def apart(installs):
    """Web and beat. A test that needs a worker starts one."""
    with installs.migrated() as owner, Supervisor(grace_seconds=60) as supervisor:
        given = read_dotenv(owner.home / "secrets.env") | {
            "DATABASE_URL": servers.start_postgres(supervisor, owner.home),
            "REDIS_URL": servers.start_redis(supervisor, owner.home),
        }
        with installs.empty(**given) as stack:
            stack.spawn("beat")
            stack.wait_until_ready(stack.url, stack.spawn("web"))
            yield stack


def test_a_database_without_tables_is_named(apart):
    without_tables = re.sub(r"\w+$", "postgres", apart.setting("DATABASE_URL"))
    run = apart.command("web", check=False, DATABASE_URL=without_tables, PORT=str(free_port()))
    assert "Run `survey-inbox migrate`" in run.stderr


def test_one_queues_worker_runs_by_itself(apart):
    with apart.beside("worker", "--queue", "registration"):
        alone = {"srvyDrawupNo": "alone", "srvyNo": "alone", "sendYn": "N"}
        status = f"/api/legacy/messages/{apart.post(MESSAGE | alone).json()['id']}"
        eventually(lambda: apart.http.get(status).json()["status"] == "COMPLETED")


def test_the_roles_are_healthy_without_a_home_and_sigterm_finishes_the_message_in_hand(apart):
    apart.simulator.faults["lookups"] = Fault("slow", seconds=1.5)
    apart.simulator.requests.clear()
    with apart.beside("worker") as worker:
        eventually(lambda: apart.http.get("/health").status_code == 200, "all to be well")
        assert not apart.home.exists()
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
