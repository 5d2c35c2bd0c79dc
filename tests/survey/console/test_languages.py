"""The survey's screens under a Korean browser, and what stays English behind them."""

import pytest
from django.utils import translation

from inbox.models import AuditEntry, Message
from inbox.phrases import phrase_in, worded
from survey.models import Assignment
from survey.reporting.uptake import counting
from tests.support.driving import notify, send, timeline, work_to_the_end

KOREAN = {"Accept-Language": "ko"}


@pytest.fixture
def survey(simulator):
    send()
    notify()
    return Assignment.objects.get()


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("/admin/survey/assignment/", ["등록된 설문", "작성번호", "응답 대기", "안내 예정 시각"]),
        ("/admin/uptake/", ["참여 현황", "등록됨 1건", "응답 소요 시간 중앙값", "약 5% 이내"]),
        ("/admin/export/", ["답변 내보내기", "등록 종료일", "코드북만 받기"]),
    ],
)
def test_a_screen_speaks_korean(survey, operator, url, words):
    counting.catch_up()
    page = operator.get(url, headers=KOREAN).text
    assert [each for each in words if each not in page] == []


def test_a_cause_is_stored_in_english_and_shown_in_korean_with_its_remedy(simulator, operator):
    message = send(formCd="NEW{1}")
    work_to_the_end()
    assert Message.objects.get(id=message).cause == "Form NEW{1} is not registered"
    page = operator.get("/admin/failures/", headers=KOREAN).text
    assert "등록되지 않은 서식입니다: NEW{1}" in page
    assert "서식 NEW{1} 추가" in page


def test_a_decline_recorded_in_korean_is_audited_in_english(survey, operator):
    decline = {"choice": "decline_all", "reason": "전화"}
    page = operator.post(f"/admin/declines/{survey.pk}/", decline, follow=True, headers=KOREAN)
    assert "모든 안내에 대한 거부를 기록했습니다." in page.text
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.detail) == ("decline", "all notices")
    assert "<b>모든 안내</b>" in operator.get(timeline(), headers=KOREAN).text


def test_an_exported_file_is_the_same_in_every_language(survey, operator):
    def exported(headers, **more):
        choices = {"form": survey.form_id, "ending": "csv", "reason": "A study", **more}
        return operator.post("/admin/export/", choices, headers=headers).getvalue()

    assert exported(KOREAN) == exported({})
    assert exported(KOREAN, codebook=1) == exported({}, codebook=1)


def test_an_exports_audit_entry_is_worded_when_shown(survey, operator):
    choices = {"form": survey.form_id, "ending": "csv", "reason": "A study", "since": "2020-01-31"}
    operator.post("/admin/export/", choices, headers=KOREAN)
    entry = AuditEntry.objects.get()
    assert entry.detail == "1 survey of form PAIN01, since 2020-01-31"
    with translation.override("ko"):
        assert worded(phrase_in(entry, "detail")) == "서식 PAIN01의 설문 1건, 2020-01-31부터"
