import pytest
from django.utils import translation

from inbox.models import AuditEntry
from survey.models import FollowUp
from tests.support.driving import alerts_after

KOREAN = {"Accept-Language": "ko"}


@pytest.mark.parametrize(
    ("setting", "active", "title"),
    [
        ("en", "ko", "URGENT: ONC"),
        ("ko", "en", "긴급: ONC"),
    ],
)
def test_an_alert_follows_its_setting_alone(follow_up, pager, configure, setting, active, title):
    configure(ALERT_LANGUAGE=setting)
    with translation.override(active):
        alerts_after(seconds=2)
    [alert] = pager
    assert alert["message"].startswith(title)


def test_the_worklist_speaks_korean(follow_up, viewer):
    for url in ("/admin/", "/admin/survey/followup/"):
        page = viewer.get(url, headers=KOREAN).text
        assert f"후속 조치 {follow_up.pk}" in page
        assert "담당자 없음</span> 아직 알림이 발송되지 않았습니다." in page


def test_the_lack_of_a_channel_is_warned_of_in_korean(marked, viewer):
    page = viewer.get("/admin/", headers=KOREAN).text
    assert "URGENT_ALERT_URLS" in page
    assert "Nobody is alerted" not in page


def test_what_is_closed_in_korean_is_stored_in_english(its_page, clinician):
    for act in ({"take": 1}, {"close": 1, "outcome": "care_arranged", "note": "Something else"}):
        clinician.post(its_page, act, headers=KOREAN)
    follow_up = FollowUp.objects.get()
    assert follow_up.closing["outcome"] == "Reached her: care is arranged"
    assert AuditEntry.objects.get(action="close follow-up").detail == f"follow-up {follow_up.pk}"
    page = clinician.get(its_page, headers=KOREAN).text
    assert "환자와 연락됨: 진료 연계함" in page
    assert "<dd>Something else</dd>" in page  # a note is never looked up


def test_a_mark_on_the_total_is_worded_when_shown(its_page, clinician):
    FollowUp.objects.update(content={"urgent": ["The total score: >= 10"]})
    page = clinician.post(its_page, {"take": 1}, follow=True, headers=KOREAN).text
    assert "총점: &gt;= 10" in page
