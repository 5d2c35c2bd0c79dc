import pytest
from django.db import connection

from inbox.models import AuditEntry
from inbox.phrases import for_alerts
from legacy_adapter.models import DroppedRequests, RefusedRequest, State
from testbed.stack import INTAKE, KEY
from tests.legacy_adapter.intake.refused.samples import (
    LIST,
    alerts,
    kept,
    post_to,
    with_a_wrong_key,
)
from tests.support.driving import post, post_body

KOREAN = {"Accept-Language": "ko"}
REQUIRED = "formCd: 필수 항목인데 없거나 비어 있습니다."

pytestmark = pytest.mark.django_db


def test_the_cause_is_stored_in_english_and_worded_when_shown(viewer):
    post(formCd="")
    assert kept().detail == "formCd is required, and is missing or blank."
    for address in (LIST, f"{LIST}{kept().pk}/change/"):
        assert REQUIRED in viewer.get(address, headers=KOREAN).text


def test_its_recipe_is_sealed():
    post(formCd="")
    with connection.cursor() as cursor:
        cursor.execute("SELECT phrases FROM legacy_adapter_refusedrequest")
        [(stored,)] = cursor.fetchall()
    assert ("formCd" in str(kept().phrases), b"formCd" in bytes(stored)) == (True, False)


def test_its_recipe_is_wiped_with_it():
    post(formCd="")
    RefusedRequest.objects.all().wipe()
    assert kept().phrases is None


def test_no_recipe_keeps_a_key_that_the_cause_repeated():
    post_to(INTAKE, "{}", content_type=f"text/json; charset={KEY}", Authorization=f"Bearer {KEY}")
    assert (kept().code, kept().phrases) == ("unknown_charset", None)


def test_a_row_without_a_recipe_shows_its_english_and_counts_a_repeat(viewer):
    post(formCd="")
    RefusedRequest.objects.update(phrases=None)
    post(formCd="")
    assert "formCd is required" in viewer.get(LIST, headers=KOREAN).text
    assert kept().times == 2


def test_a_row_without_a_recipe_is_taken_in(operator):
    with_a_wrong_key()
    RefusedRequest.objects.update(phrases=None)
    page = operator.post("/admin/refused/take-in/", {"id": kept().pk}, follow=True, headers=KOREAN)
    assert "요청 1건을 접수했습니다(새 메시지 1건)." in page.text
    assert (kept().state, AuditEntry.objects.get().action) == (
        State.TAKEN_IN,
        "take in refused request",
    )


def test_why_one_is_not_taken_in_is_worded_throughout(operator):
    post(formCd="")
    page = operator.post("/admin/refused/take-in/", {"id": kept().pk}, follow=True, headers=KOREAN)
    assert f"접수하지 않았습니다. 여전히 반려되는 요청입니다. {REQUIRED}" in page.text


@pytest.mark.parametrize(("action", "verb"), [("take-in", "지금 접수"), ("dismiss", "종결")])
def test_the_confirmation_counts_them(operator, action, verb):
    with_a_wrong_key()
    page = operator.get(f"/admin/refused/{action}/", {"id": kept().pk}, headers=KOREAN)
    assert f"{verb}: 반려된 요청 1건." in page.text


def test_the_list_words_an_unknown_path_and_what_was_dropped(viewer):
    post_to("/api/nothing", b"{}")
    DroppedRequests.objects.create(is_proven=True, count=1200)
    page = viewer.get(LIST, headers=KOREAN).text
    assert ">알 수 없는 경로</a>" in page
    assert ">알 수 없는 경로</td>" in page
    assert "오래된 병원 요청 1,200건이 삭제되었습니다." in page


def test_the_dashboard_has_a_banner(viewer):
    post_body(b"{")
    assert "병원의 요청 1건이 반려되었습니다." in viewer.get("/admin/", headers=KOREAN).text


def test_the_alert_follows_its_setting(configure):
    configure(ALERT_LANGUAGE="ko")
    post_body(b"{")
    [alert] = alerts()
    assert for_alerts(alert.detail).startswith("반려 1건: bad_json 1건.")
