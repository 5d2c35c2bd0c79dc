"""Programs that use the names which the manual of 1.7.0 gave without an example.

Its examples run beside today's, in tests/docs/test_python_api.py.
"""

import json
import sys
from importlib import import_module

import pytest
from django.utils import timezone

from config import cli
from config.version import VERSION
from inbox.crypto.fields import Sealed, SealedBytes
from inbox.models import Message
from inbox.topics import TOPICS
from survey.models import Notice, Response
from survey.notices import delivery_checks
from tests.releases import manual
from tests.support.correcting import link_of
from tests.support.driving import age, notify, row, send, work, work_to_the_end
from tests.support.patient import ANSWERS, Page


@pytest.fixture(autouse=True)
def _on_the_path(simulator, monkeypatch):
    monkeypatch.syspath_prepend(manual.PYTHON)


@pytest.fixture
def script():
    yield import_module("public_modules")
    TOPICS.pop("scripted", None)


@pytest.fixture
def spool(configure, monkeypatch, tmp_path):
    monkeypatch.setenv("SPOOL", str(tmp_path))
    configure(HOSPITAL_CLIENT="extensions.WardClient", NOTICE_PROVIDER="extensions.SpoolProvider")
    return tmp_path


def follow():
    Notice.objects.exclude(follow_at=None).update(follow_at=timezone.now())
    delivery_checks.follow_notices()
    work()


def test_a_script_registers_cancels_and_submits(script):
    outcomes, newest = script.register_cancel_and_submit()
    assert (outcomes, newest) == (["registered", "cancelled", "submitted"], ("M-3", "M-3"))


def test_a_script_reads_and_voids_a_response(script, link):
    Page(link).send(**ANSWERS)
    before, after = script.read_and_void("S-1")
    assert (before["resourceType"], after) == ("QuestionnaireResponse", None)


def test_a_script_runs_a_feed_and_purges_it(script):
    assert script.run_a_feed() == ["died: Not yet", "ward 7: one", "ward 7: two", "ward 7: three"]
    age(Message.objects.all(), "finished_at", days=91)
    script.purge()
    assert not Message.objects.exists()


def test_the_sealed_fields_and_the_entry_point_are_where_they_were(monkeypatch, capsys):
    assert isinstance(Response._meta.get_field("content"), Sealed)
    assert isinstance(Message._meta.get_field("payload"), SealedBytes)
    monkeypatch.setattr(sys, "argv", ["survey-inbox", "--version"])
    cli.main()
    assert capsys.readouterr().out == f"{VERSION}\n"


def test_a_client_and_a_provider_carry_a_survey_from_intake_to_its_answer(spool, simulator):
    send(formCd="QOL02")
    notify()
    follow()
    [notice] = (json.loads(file.read_text()) for file in spool.iterdir())
    assert (notice["phone"], notice["title"]) == ("+821000001234", "환자 설문")
    assert Notice.objects.get().note == "Printed on the ward."
    page = Page(link_of(notice))
    assert "The ward's consent" in page.words
    page.send(q0="1", q1="2", q2="2026-01-05")
    work()
    results = [(each["resultCd"], each["ward"]) for each in simulator.hospital.results]
    assert results == [("REGISTERED", 7), ("ANSWERED", 7)]
    assert simulator.last_headers["lookups"]["X-Ward"] == "7"


@pytest.mark.parametrize(
    ("survey_code", "attempts", "reason"),
    [
        ("UNCONFIGURED", 5, "is not configured at the hospital"),
        ("REFUSED", 5, "A system error"),
        ("MISSING", 5, "The ward has no such survey yet"),
        ("RETIRED", 1, ""),
    ],
)
def test_a_clients_errors_mean_what_they_did(spool, hospital, survey_code, attempts, reason):
    message = send(srvyNo=survey_code)
    work_to_the_end()
    [result] = hospital.results
    assert (row(message).status, row(message).attempts) == ("DEAD", attempts)
    assert (result["resultCd"], reason in result["reason"]) == ("FAILED", True)


@pytest.mark.parametrize(
    ("ending", "state", "attempts", "last_result"),
    [
        pytest.param("9999", "FAILED", 0, "NOTICE_FAILED", id="BadNumber"),
        pytest.param("6666", "FAILED", 5, "NOTICE_FAILED", id="Rejected"),
        pytest.param("5555", "DELIVERED", 0, "REGISTERED", id="Unavailable"),
        pytest.param("4444", "QUEUED", 0, "REGISTERED", id="LimitReached"),
        pytest.param("3333", "DELIVERED", 0, "REGISTERED", id="Repeated"),
        pytest.param("2222", "ACCEPTED", 0, "REGISTERED", id="uncertain"),
    ],
)
def test_a_providers_errors_mean_what_they_did(
    spool, hospital, ending, state, attempts, last_result
):
    send(mblNo=f"010-0000-{ending}")
    notify()
    work_to_the_end()
    follow()
    assert (Notice.objects.get().state, hospital.results[-1]["resultCd"]) == (state, last_result)
    assert Message.objects.get(topic="notices").attempts == attempts
    assert all(file.read_text().count('"url"') == 1 for file in spool.iterdir())


def test_a_provider_lists_a_wave(spool, configure):
    configure(NOTICE_PROVIDER="extensions.ListingProvider")
    for number in range(5):
        send(srvyDrawupNo=f"S-{number}")
    notify()
    # As if all had set out in the first one's wave, however slow this machine is.
    first = Notice.objects.earliest("tried_at")
    as_the_first = (spool / f"{first.id}.notice").read_text()
    Notice.objects.update(tried_at=first.tried_at)
    for file in spool.iterdir():
        file.write_text(as_the_first)
    follow()
    assert [notice.note for notice in Notice.objects.all()] == ["Listed."] * 5


def test_the_alimtalk_provider_can_be_subclassed(simulator, configure):
    configure(NOTICE_PROVIDER="extensions.SignedAlimtalk")
    send()
    notify()
    assert simulator.alimtalk.messages[0]["title"] == "환자 설문 (ward 7)"
