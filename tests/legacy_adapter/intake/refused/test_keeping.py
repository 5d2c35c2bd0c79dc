import gzip
import re

import pytest
from django.db import OperationalError, connection
from django.http import Http404
from django.test import Client, RequestFactory

from inbox import intake
from inbox.models import Message
from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.intake.http import errors
from legacy_adapter.intake.refused import keeping
from legacy_adapter.models import NO_ROUTE, Gap, RefusedRequest, State
from legacy_adapter.profile.paths import Parcel
from testbed.stack import INTAKE
from tests.legacy_adapter.intake.refused.samples import kept, kept_file, post_to
from tests.support.driving import AUTHORIZED, PATIENT, post, post_body

pytestmark = pytest.mark.django_db


def fail_with(error):
    def fail(*_):
        raise error

    return fail


def test_a_refused_request_is_kept_with_its_cause_and_is_no_message():
    answer, row = post(formCd="").json(), kept()
    assert (row.code, row.detail) == (answer["error"], answer["detail"])
    assert (row.route, row.address, row.is_proven) == (f"POST {INTAKE}", "127.0.0.1", True)
    assert (PATIENT.encode() in row.body, row.gap) == (True, "")
    assert not Message.objects.exists()


def test_it_is_kept_as_it_came_with_the_headers_that_its_route_reads():
    headers = AUTHORIZED | {"Idempotency-Key": "k-1", "X-Other": "other"}
    Client().post(f"{INTAKE}?a=1", b"{\xff\0", "application/json", headers=headers)
    assert kept_file() == (
        f"POST {INTAKE}?a=1 HTTP/1.1\r\nContent-Type: application/json\r\n"
        "Idempotency-Key: k-1\r\nAuthorization: Bearer KEY-LEFT-OUT\r\n"
        "Content-Length: 3\r\n\r\n{\xff\0"
    ).encode("latin-1")
    assert "X-Other" in kept().head["left_out"]


def test_nothing_that_the_sender_wrote_is_readable_in_the_database():
    post_to(f"/api/{PATIENT}?patno={PATIENT}", PATIENT)
    assert kept_file().count(PATIENT.encode()) == 3
    with connection.cursor() as cursor:
        cursor.execute("SELECT kept::text FROM legacy_adapter_refusedrequest AS kept")
        [stored] = cursor.fetchone()
    assert PATIENT not in stored
    assert PATIENT.encode().hex() not in stored


def test_an_accepted_request_costs_nothing_more(django_assert_max_num_queries):
    post()  # prepares its statements
    with django_assert_max_num_queries(1):
        post()
    assert not RefusedRequest.objects.exists()


def test_a_repeat_is_counted_in_one_statement(django_assert_max_num_queries):
    post_body(b"{")
    with django_assert_max_num_queries(1):
        post_body(b"{")
    assert kept().times == 2


def test_a_repeat_of_a_dismissed_request_waits_anew():
    post_body(b"{")
    RefusedRequest.objects.all().settle(State.DISMISSED)
    post_body(b"{")
    assert RefusedRequest.objects.waiting().get().times == 1


def test_what_came_without_http_is_kept_bare():
    arrival = Arrival(Parcel(b"MSH|^~"), is_admitted=True, address="10.0.0.7")
    receiving.receive([profile.current().built_in_route], arrival)
    assert (kept_file(), kept().address, kept().is_proven) == (b"MSH|^~", "10.0.0.7", True)


def test_of_too_large_a_body_only_the_beginning_is_kept():
    post_body(b" " * 300_000)
    assert (kept().gap, len(kept().body)) == (Gap.CUT, keeping.BEGINNING_BYTES)


def test_a_compressed_body_is_not_kept_since_nothing_could_be_found_in_it():
    post_body(gzip.compress(b"{}"))
    assert (kept().gap, kept().body) == (Gap.WITHHELD, b"")


@pytest.mark.parametrize("path", [INTAKE, "/api/nothing"])
def test_a_probe_is_not_kept(path):
    assert Client().get(path).status_code in (401, 404)
    assert not RefusedRequest.objects.exists()


def test_a_post_to_a_wholly_wrong_path_is_kept_and_still_not_found():
    with pytest.raises(Http404):
        errors.unknown_other_path(
            RequestFactory().post("/his/x.do", b"a=1", "text/plain", headers=AUTHORIZED)
        )
    assert (kept().route, kept().is_proven) == (NO_ROUTE, True)
    assert kept_file().startswith(b"POST /his/x.do HTTP/1.1")


def test_our_own_pages_are_no_wrong_paths():
    paths = ["", "admin", "admin/x", "s/token/x", "static/x", "metrics", "survey/recv.jsp"]
    assert [path for path in paths if re.match(errors.NOT_OUR_OWN_PATH, path)] == [
        "survey/recv.jsp"
    ]


def test_a_database_that_is_away_is_not_asked_again(monkeypatch):
    monkeypatch.setattr(intake, "accept_all", fail_with(OperationalError()))
    assert post().status_code == 503
    assert not RefusedRequest.objects.exists()


def test_a_request_that_met_a_fault_of_ours_is_kept(monkeypatch):
    monkeypatch.setattr(intake, "accept_all", fail_with(KeyError()))
    assert (post().status_code, kept().code) == (503, "unavailable")


def test_a_failure_to_keep_changes_no_answer_and_logs_no_data(monkeypatch, caplog):
    usual = post(formCd="")
    monkeypatch.setattr(keeping, "_store", fail_with(ValueError(PATIENT)))
    assert post(formCd="").content == usual.content
    assert "ValueError" in caplog.text
    assert PATIENT not in caplog.text


def test_after_finding_the_database_away_keeping_pauses(monkeypatch, django_assert_max_num_queries):
    monkeypatch.setattr(keeping, "PAUSE_SECONDS", 3600)
    with monkeypatch.context() as outage:
        outage.setattr(keeping, "_store", fail_with(OperationalError()))
        post_body(b"{")
    with django_assert_max_num_queries(0):
        assert post_body(b"{").status_code == 400
