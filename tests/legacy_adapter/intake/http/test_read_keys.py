"""Reading answers takes a key of its own, and is audited."""

from ipaddress import ip_network

import pytest
from drf_spectacular.generators import SchemaGenerator

from inbox.models import AuditEntry
from legacy_adapter.models import RefusedRequest
from survey import responses
from survey.models import hashes
from testbed.stack import INTAKE, READ_KEY
from tests.support.driving import AUTHORIZED, MESSAGE, PATIENT, READER
from tests.support.patient import ANSWERS

RESPONSE = "/api/legacy/surveys/S-1/response"


@pytest.fixture
def _answered(client, link):
    client.post(link, ANSWERS)


def reads():
    return AuditEntry.objects.filter(action="read answers")


@pytest.mark.usefixtures("_answered")
def test_each_read_is_audited_with_its_key_its_address_and_its_survey(client):
    assert client.get(RESPONSE, headers=READER).json()["subject"]["identifier"]["value"] == PATIENT
    client.get(RESPONSE, headers={"Authorization": "bearer  an-older-read-key"})
    assert list(reads().order_by("id").values_list("actor", "origin", "links__subject")) == [
        ("read key 2", "127.0.0.1", hashes.subject("S-1")),
        ("read key 1", "127.0.0.1", hashes.subject("S-1")),
    ]


@pytest.mark.usefixtures("_answered")
def test_a_scripts_read_is_audited_too():
    assert responses.as_fhir("S-1")["status"] == "completed"
    assert reads().get().origin.startswith("command on ")


@pytest.mark.usefixtures("_answered")
@pytest.mark.parametrize("headers", [AUTHORIZED, {}, {"Authorization": "Bearer "}])
def test_neither_the_intake_key_nor_an_admitted_address_reads(client, configure, headers):
    configure(INTAKE_ALLOWED_NETWORKS=[ip_network("127.0.0.1")])
    assert client.get("/api/legacy/surveys/S-1", headers=headers).status_code == 200
    refused = client.get(RESPONSE, headers=headers)
    assert (refused.status_code, refused.json()["error"]) == (401, "bad_key")
    assert "READ_API_KEYS" in refused.json()["detail"]
    assert not reads()


@pytest.mark.usefixtures("_answered")
def test_without_read_keys_nobody_reads(client, configure):
    configure(READ_API_KEYS=[])
    assert client.get(RESPONSE, headers={"Authorization": "Bearer "}).status_code == 401


def test_a_read_key_hands_nothing_in_and_is_not_kept_with_the_refused_request(client, db):
    message = MESSAGE | {"key": READ_KEY}
    assert client.post(INTAKE, message, "application/json", headers=READER).status_code == 401
    kept = str(list(RefusedRequest.objects.values()))
    assert "KEY-LEFT-OUT" in kept
    assert READ_KEY not in kept


def test_the_openapi_document_asks_for_the_read_key():
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    operation = paths["/api/legacy/surveys/{number}/response"]["get"]
    assert operation["security"] == [{"readKey": []}]
    assert "410" in operation["responses"]
