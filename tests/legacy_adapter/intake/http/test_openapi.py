import json

import jsonschema
import pytest
from django.test import Client
from drf_spectacular.generators import SchemaGenerator

from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.profile.paths import Parcel
from legacy_adapter.vocabulary import FIELDS
from testbed.stack import INTAKE
from tests.support.driving import AUTHORIZED, MESSAGE, command


def test_the_openapi_document_is_valid_and_served(db):
    assert INTAKE in command("spectacular", "--validate", "--fail-on-warn")
    assert b"srvyDrawupNo" in Client().get("/api/schema", headers=AUTHORIZED).content


@pytest.fixture(scope="module")
def message_schema():
    schema = SchemaGenerator().get_schema(public=True)["components"]["schemas"]["Message"]
    for field in schema["properties"].values():
        if any(form.get("nullable") for form in field["anyOf"]):
            field["anyOf"].append({"type": "null"})  # JSON Schema's way to say it
    return jsonschema.Draft4Validator(schema)


def is_accepted(message):
    arrival = Arrival(Parcel(json.dumps(message).encode()), is_admitted=True)
    return bool(receiving.read([profile.current().built_in_route], arrival).found)


@pytest.mark.parametrize("field", FIELDS)
def test_the_schema_allows_what_intake_takes_and_no_more(message_schema, field):
    values = [None, "", " ", "text", 12, "t" * 200, "t" * 201, "N", " n ", "CANCEL", "can_cel"]
    allowed = [value for value in values if message_schema.is_valid(MESSAGE | {field: value})]
    assert allowed == [value for value in values if is_accepted(MESSAGE | {field: value})]
