import shutil

import pytest
from django.db import connection

from config.home import Home
from inbox import storage
from inbox.models import Heartbeat
from inbox.sweep import sweep
from simulator.faults import Fault
from tests.support.driving import age, beat, metrics, send, work

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _urgent_worker(db):
    beat()


def health(client):
    answer = client.get("/health")
    return answer.status_code, answer.json()


def test_the_install_is_well_only_while_the_sweep_is_fresh(client):
    sweep()
    assert health(client)[0] == 200
    age(Heartbeat.objects.all(), "at", minutes=10)
    status, report = health(client)
    assert (status, report["sweep"], report["database"]) == (503, "stale", "ok")


def test_an_open_breaker_is_trouble_but_intake_is_still_ready(client, simulator):
    simulator.faults["lookups"] = Fault("fail", status=503, headers={"Retry-After": "600"})
    send()
    work()
    sweep()
    status, report = health(client)
    assert (status, report["breakers"]["lookups"]) == (503, "open")
    assert client.get("/readyz").status_code == 200


def test_a_read_only_database_is_not_ready(client):
    assert client.get("/readyz").status_code == 200
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL transaction_read_only = on")
    assert (client.get("/readyz").status_code, health(client)[1]["database"]) == (503, "away")


def test_the_install_is_not_ready_when_the_inbox_takes_no_row(client):
    with connection.cursor() as cursor:
        cursor.execute("CREATE ROLE reader; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
        cursor.execute("SET LOCAL ROLE reader")
    assert (client.get("/readyz").status_code, metrics()["can_store"]) == (503, 0)


def test_a_disk_that_postgresql_finds_full_is_named(client, monkeypatch):
    fail = "DO $$ BEGIN RAISE 'No space left on device' USING ERRCODE = 'disk_full'; END $$"
    monkeypatch.setattr(storage, "WRITE_A_FILE", fail)
    for route in ("/readyz", "/health"):
        answer = client.get(route)
        assert (answer.status_code, answer.json()["disk"]) == (503, "full")
    assert metrics()["disk_full"] == 1


@pytest.mark.parametrize(
    ("total_gb", "free_gb", "state"),
    [(20, 3, "ok"), (20, 1.9, "nearly full"), (2000, 6, "ok"), (2000, 4, "nearly full")],
)
def test_a_disk_that_is_nearly_full_is_trouble_but_still_ready(
    client, monkeypatch, settings, tmp_path, total_gb, free_gb, state
):
    settings.HOME = Home(tmp_path)
    usage = shutil.disk_usage("/")._replace(total=total_gb * 2**30, free=int(free_gb * 2**30))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    sweep()
    status, report = health(client)
    assert (status == 200, report["disk"]) == (state == "ok", state)
    assert metrics()["disk_free_bytes"] == usage.free
    assert client.get("/readyz").status_code == 200


def test_a_stalled_urgent_worker_is_trouble(client, viewer):
    sweep()
    age(Heartbeat.objects.filter(chore="urgent worker"), "at", hours=1, seconds=11)
    status, report = health(client)
    assert (status, report["urgent_worker"]) == (503, "stalled")
    assert metrics()['in_trouble{part="urgent_worker"}'] == 1
    assert "The urgent worker has stalled" in viewer.get("/admin/").text


@pytest.mark.parametrize(
    ("token", "given", "status"),
    [("t", "Bearer t", 200), ("t", "Bearer no", 401), ("t", "", 401), ("", "Bearer ", 401)],
)
def test_metrics_want_their_token(client, configure, token, given, status):
    configure(METRICS_TOKEN=token)
    assert client.get("/metrics", headers={"Authorization": given}).status_code == status
