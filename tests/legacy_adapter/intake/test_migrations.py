"""The data migrations of the adapter."""

from importlib import import_module

import pytest
from django.db import connection

from inbox.give_up import give_up
from inbox.models import Message
from legacy_adapter.models import NO_ROUTE, RefusedRequest
from tests.legacy_adapter.bodies import CLEAN, with_member
from tests.legacy_adapter.intake.refused.samples import post_to
from tests.support.driving import codes, post, post_body, row, send, work_to_the_end

READINGS = import_module("legacy_adapter.migrations.0007_readings_of_old_messages")
BODIES = [
    CLEAN.encode(),
    b"\xef\xbb\xbf" + CLEAN.encode(),
    CLEAN.encode("utf-16"),
    CLEAN.replace("srvyDrawupNo", "SRVY_DRAWUP_NO").replace("PAIN01", "  PAIN01\\t").encode(),
    CLEAN.replace('"S-1"', "20270105000008.0").replace('"00012345"', "12345").encode(),
    CLEAN.replace('"홍길동"', '{"family": "홍"}').replace('"010-0000-1234"', "true").encode(),
    CLEAN.replace("홍길동", " Ann \\n Roe ").replace("010-0000-1234", "0" * 201).encode(),
    with_member('"srvyNo": null, "msgType": " can_cel ", "SEND_YN": "n", "sendDtm": " "'),
    with_member('"srvyNo": "SV1", "msgId": 7, "sendDtm": 20900301090000, "birthDt": "19480523"'),
    with_member('"PATNO": "00012345", "mblNo": "010-0000-5678", "sendYn": "y", "sendYn": "Y"'),
    with_member('"memo": "two\nlines", "sendDtm": 1.5, "deep": {"patno": "another"}'),
]


def readings():
    return list(
        Message.objects.filter(box="inbox").order_by("id").values_list("reading", flat=True)
    )


def migrate_as_old_rows():
    Message.objects.update(reading=None)
    READINGS.add_readings(None, None)


def test_the_sentence_for_no_route_becomes_its_code(db):
    post_to("/api/nothing", b"{}")
    RefusedRequest.objects.update(route="An unknown path")
    post(formCd="")
    migration = import_module("legacy_adapter.migrations.0005_code_for_no_route").Migration
    connection.cursor().execute(*migration.operations[0].sql[0])
    unknown, known = RefusedRequest.objects.order_by("pk")
    assert (unknown.route, known.route.split()[0]) == (NO_ROUTE, "POST")


def test_an_old_message_gets_the_reading_that_intake_gives_today(db, monkeypatch):
    monkeypatch.setattr(READINGS, "BATCH", 5)
    for body in BODIES:
        assert post_body(body).status_code == 200
    post_body(CLEAN.replace("홍길동", "박똠뷁").encode("cp949"), "application/json; charset=EUC-KR")
    todays = readings()
    migrate_as_old_rows()
    assert readings() == todays


def test_an_old_message_is_read_by_the_hospitals_field_names(db, configure):
    configure(INTAKE_FIELD_NAMES={"patno": "PT_ID"})
    send(ptId="1")
    migrate_as_old_rows()
    assert readings()[0]["patno"] == "1"


def test_a_wiped_or_damaged_message_is_left_alone_and_stops_no_other(db):
    wiped = send()
    list(give_up(Message.objects.filter(id=wiped)))
    damaged, _sound = send(), send()
    Message.objects.filter(id=wiped).update(payload=None)
    Message.objects.filter(id=damaged).update(payload=b"\xff")
    migrate_as_old_rows()
    assert [each is not None for each in readings()] == [False, False, True]


@pytest.mark.parametrize(
    "renamed", [{"patno": "PT_ID"}, {"patno": "other"}, {"msgType": "KIND"}, {"sendYn": "other"}]
)
def test_an_old_message_whose_fields_have_other_names_now_is_not_guessed(db, configure, renamed):
    send(msgType="CANCEL", other="2")
    configure(INTAKE_FIELD_NAMES=renamed)
    migrate_as_old_rows()
    assert readings() == [None]


def test_a_message_without_a_reading_fails_and_the_hospital_is_told(hospital):
    message = send()
    Message.objects.update(reading=None)
    work_to_the_end()
    assert (row(message).status, codes(hospital)) == ("DEAD", ["FAILED"])
