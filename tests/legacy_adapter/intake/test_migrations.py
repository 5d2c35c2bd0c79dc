"""The data migrations of the adapter."""

from importlib import import_module

from django.db import connection

from legacy_adapter.models import NO_ROUTE, RefusedRequest
from tests.legacy_adapter.intake.refused.samples import post_to
from tests.support.driving import post


def test_the_sentence_for_no_route_becomes_its_code(db):
    post_to("/api/nothing", b"{}")
    RefusedRequest.objects.update(route="An unknown path")
    post(formCd="")
    migration = import_module("legacy_adapter.migrations.0005_code_for_no_route").Migration
    connection.cursor().execute(*migration.operations[0].sql[0])
    unknown, known = RefusedRequest.objects.order_by("pk")
    assert (unknown.route, known.route.split()[0]) == (NO_ROUTE, "POST")
