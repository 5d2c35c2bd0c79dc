import pytest
from django.db import connection

from inbox.models import Heartbeat
from inbox.sweep import sweep
from simulator.faults import Fault
from tests.support.driving import age, send, work

pytestmark = pytest.mark.django_db


def health(client):
    answer = client.get("/health")
    return answer.status_code, answer.json()


def test_it_is_well_only_while_the_sweep_is_fresh(client):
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


@pytest.mark.parametrize(
    ("token", "given", "status"),
    [("t", "Bearer t", 200), ("t", "Bearer no", 401), ("t", "", 401), ("", "Bearer ", 401)],
)
def test_metrics_want_their_token(client, configure, token, given, status):
    configure(METRICS_TOKEN=token)
    assert client.get("/metrics", headers={"Authorization": given}).status_code == status
