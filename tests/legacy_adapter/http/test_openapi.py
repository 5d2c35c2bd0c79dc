import pytest
from django.test import Client

from testbed.stack import INTAKE
from tests.support.driving import AUTHORIZED, command

pytestmark = pytest.mark.django_db


def test_the_openapi_document_is_valid_and_served():
    assert INTAKE in command("spectacular", "--validate", "--fail-on-warn")
    assert b"srvyDrawupNo" in Client().get("/api/schema", headers=AUTHORIZED).content
