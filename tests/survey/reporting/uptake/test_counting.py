from datetime import timedelta
from importlib import import_module

import pytest
from django.core.management import CommandError
from django.db import connection
from django.db.models import F

from inbox.access.audit import Actor
from inbox.crypto import cipher
from legacy_adapter.intake import handler
from survey import responses
from survey.models import (
    Assignment,
    Form,
    Group,
    Notice,
    Response,
    UptakeChange,
    UptakeShare,
    UptakeTotal,
)
from survey.notices import scheduling
from survey.repairs import reassignment
from survey.reporting.uptake import bands, counting
from tests.support.driving import PATIENT, age, command, notify, send, work
from tests.support.patient import ANSWERS, Page, helped_link
from tests.survey.notices.polling import follow


@pytest.fixture
def shown(viewer):
    def tables(**query):
        counting.catch_up()
        page = viewer.get("/admin/uptake/", query).context
        rows = [page["overall"], *(row for table in page["tables"].values() for row in table)]
        return {
            row["name"]: [*(stage["count"] for stage in row["stages"]), row["median"]]
            for row in rows
        }

    return tables


def test_a_survey_is_counted_once_at_each_stage(simulator, shown, configure):
    configure(NOTICE_MIN_INTERVAL_MINUTES=0)
    send(srvyNo="SV1")
    work()
    assert shown()["All"] == [1, 0, 0, 0, 0, "none"]
    notify()
    assert shown()["All"] == [1, 1, 1, 0, 0, "none"]
    send()
    notify()
    follow(simulator)
    assert shown()["All"] == [1, 1, 1, 1, 0, "none"]
    age(Notice.objects.all(), "accepted_at", hours=21)
    Page(simulator.alimtalk.messages[1]["url"]).send(**ANSWERS)
    assert shown()["All"] == [1, 1, 1, 1, 1, "about 21 h"]


def test_shares_are_of_the_surveys_that_are_due(simulator, viewer, clinician, configure):
    configure(NOTICE_DAILY_LIMIT=0)
    waiting = [{"sendDtm": "2090-01-01"}, {"sendDtm": "03/01/2090"}, {"sendDtm": "9999-12-31"}]
    never_sent = [{"sendYn": "N"}, {"mblNo": "02-000-0000"}]
    for number, fields in enumerate([{}] * 7 + waiting + never_sent):
        send(srvyDrawupNo=f"S-{number}", patno=f"P-{number}", srvyNo="SV1", **fields)
    notify()
    for notice in simulator.alimtalk.messages[:4]:
        Page(notice["url"]).send(**ANSWERS)

    def legend():
        counting.catch_up()
        return Page("", viewer.get("/admin/uptake/")).root.xpath("//*[@class='legend']/span/text()")

    assert legend() == [
        "12 registered",
        "7 due",
        "7 notified (100%)",
        "0 delivered (0%)",
        "4 answered (57%)",
    ]
    Page(helped_link(clinician, number="S-11")).send(**ANSWERS)
    assert {"8 due", "7 notified (88%)", "5 answered (62%)"} < set(legend())


def test_a_notice_that_fails_lowers_the_share_of_the_notified(simulator, shown):
    send(mblNo="010-0000-9999")
    notify()
    assert shown()["All"] == [1, 1, 0, 0, 0, "none"]


@pytest.mark.parametrize("change", [{"sendDtm": "2090-09-01"}, {"msgType": "CANCEL"}])
def test_a_notice_that_is_dropped_as_unwanted_makes_no_survey_due(simulator, shown, change):
    send()
    work()
    scheduling.queue_due_notices()
    send(**change)
    work(handler.TOPIC.name)
    work()
    assert Notice.objects.get().state == Notice.State.DROPPED
    assert shown()["All"] == [1, 0, 0, 0, 0, "none"]


def test_a_notice_that_is_dropped_though_wanted_does_until_the_survey_moves(
    simulator, shown, configure
):
    configure(NOTICE_ALLOWED_NUMBERS="010-0000-5678")
    send()
    notify()
    assert (Notice.objects.get().state, shown()["All"][1]) == (Notice.State.DROPPED, 1)
    send(sendDtm="2090-09-01")
    work()
    assert shown()["All"][1] == 0


def test_an_upgrade_counts_the_old_totals_again(link, shown):
    shown()
    UptakeTotal.objects.update(counts=[1, 1, 0, 0] + [0] * bands.COUNT)
    UptakeShare.objects.update(is_due=False)
    migration = import_module("survey.migrations.0012_uptake_of_due_surveys")
    connection.cursor().execute(migration.COUNT_AFRESH)
    assert shown()["All"] == [1, 1, 1, 0, 0, "none"]


def test_a_void_a_wrong_patient_and_an_erasure_are_taken_out_again(link, shown):
    Page(link).send(**ANSWERS)
    work()
    assert shown()["All"][:5] == [1, 1, 1, 0, 1]
    responses.void(Assignment.objects.get())
    assert shown()["All"] == [1, 1, 1, 0, 0, "none"]
    survey = Assignment.objects.get()
    right = reassignment.Patient("right", "", "", wants_notice=False)
    reassignment.reassign(survey, reassignment.fingerprint(survey), right, Actor("a", "b"), "")
    work()
    assert shown()["All"] == [1, 0, 0, 0, 0, "none"]
    for patient in (PATIENT, "right"):
        command("erase_patient", patient)
    assert shown() == {"All": [0, 0, 0, 0, 0, "none"]}


@pytest.fixture
def a_few(simulator):
    """Three of PAIN01, answered after 1, 3 and 50 hours, and one of QOL02 in group ENT."""
    for n in range(3):
        send(srvyDrawupNo=f"S-{n}", srvyNo="SV1")
    send(srvyDrawupNo="S-3", formCd="QOL02")
    notify()
    for notice, hours in zip(simulator.alimtalk.messages, (1, 3, 50), strict=False):
        Page(notice["url"]).send(**ANSWERS)
        last = Response.objects.filter(pk=Response.objects.last().pk)
        last.update(submitted_at=F("submitted_at") + timedelta(hours=hours))
    Assignment.objects.update(registered_at="2026-03-31 23:59+09")
    other = Assignment.objects.filter(form__code="QOL02")
    other.update(group=Group.objects.create(code="ENT"), registered_at="2026-04-01 00:01+09")


PAIN, QUALITY = [3, 3, 3, 0, 3, "about 3.1 h"], [1, 1, 1, 0, 0, "none"]


def test_by_form_group_and_period_in_the_hospitals_time(a_few, shown):
    by_grain = {
        "day": {"2026-03-31": PAIN, "2026-04-01": QUALITY},
        "week": {"2026-03-30": [4, 4, 4, 0, 3, "about 3.1 h"]},
        "month": {"2026-03": PAIN, "2026-04": QUALITY},
    }
    for grain, by_period in by_grain.items():
        assert shown(grain=grain, until="2026-04-10") == {
            "All": [4, 4, 4, 0, 3, "about 3.1 h"],
            **dict.fromkeys(("PAIN01", "ONC"), PAIN),
            **dict.fromkeys(("QOL02", "ENT"), QUALITY),
            **by_period,
        }


def test_a_form_a_group_and_a_last_day_narrow_it(a_few, shown):
    pain, ent = Form.objects.get(code="PAIN01").pk, Group.objects.get(code="ENT").pk
    in_april = {"grain": "month", "until": "2026-04-10"}
    assert list(shown(form=pain, **in_april)) == ["All", "PAIN01", "ONC", "2026-03"]
    assert shown(group=ent, **in_april)["All"] == QUALITY
    assert shown(form=pain, group=ent, **in_april)["All"][0] == 0
    assert shown(grain="day", until="2026-03-31")["All"] == PAIN


def test_counting_in_small_batches_or_twice_gives_the_same(a_few, shown, monkeypatch, configure):
    configure(INBOX_SWEEP_SECONDS=600)
    monkeypatch.setattr(counting, "BATCH", 2)
    once = shown(until="2026-04-10")
    UptakeChange.objects.bulk_create(
        UptakeChange(survey=each.pk) for each in Assignment.objects.all()
    )
    assert shown(until="2026-04-10") == once
    assert once["All"] == [4, 4, 4, 0, 3, "about 3.1 h"]


def test_it_decrypts_nothing_and_reads_no_survey(
    a_few, viewer, monkeypatch, django_assert_max_num_queries
):
    monkeypatch.setattr(cipher, "unseal", None)
    counting.catch_up()
    with django_assert_max_num_queries(20) as queries:
        page = viewer.get("/admin/uptake/?until=2026-04-10")
    assert page.text.count("<rect class=") == 4
    tables = ("survey_assignment", "survey_notice", "survey_response", "survey_uptakeshare")
    assert not [each for each in tables if each in str(queries.captured_queries)]


def test_it_says_when_it_is_behind(link, viewer):
    assert "still being counted" in viewer.get("/admin/uptake/").text
    counting.catch_up()
    assert "still being counted" not in viewer.get("/admin/uptake/").text


@pytest.mark.parametrize(
    "query", ["until=0001-01-01", "until=9999-12-31", "until=soon", "form=x", "grain=year"]
)
def test_a_bad_choice_is_named(viewer, query):
    assert "errorlist" in viewer.get(f"/admin/uptake/?{query}").text


def test_a_day_is_read_as_it_is_typed_or_its_fault_is_named(a_few, shown, viewer, tmp_path):
    assert shown(grain="day", until="2026년 3월 31일")["All"] == PAIN
    assert "its day or its month first" in viewer.get("/admin/uptake/?until=03/04/2026").text
    export = ("export_responses", "PAIN01", tmp_path / "a.csv", "--reason=A test")
    assert "Wrote 3 surveys" in command(*export, "--since=31 Mar 2026", "--until=2026. 3. 31.")
    with pytest.raises(CommandError, match="2026-03 has no day"):
        command(*export, "--since=2026-03")
