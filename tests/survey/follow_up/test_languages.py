import pytest
from django.utils import translation

from inbox.models import AuditEntry
from survey.models import FollowUp
from tests.support.driving import alerts_after
from tests.support.follow_ups import page_of
from tests.support.patient import CONSENT, Page, ask
from tests.support.questionnaires import item, scale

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


def test_what_is_closed_in_korean_is_stored_as_a_code(its_page, clinician):
    for act in ({"take": 1}, {"close": 1, "outcome": "care_arranged", "note": "Something else"}):
        clinician.post(its_page, act, headers=KOREAN)
    follow_up = FollowUp.objects.get()
    assert follow_up.closing["outcome"] == "care_arranged"
    assert AuditEntry.objects.get(action="close follow-up").detail == f"follow-up {follow_up.pk}"
    page = clinician.get(its_page, headers=KOREAN).text
    assert "환자와 연락됨: 진료 연계함" in page
    assert "<dd>Something else</dd>" in page  # a note is never looked up


def test_our_own_words_are_translated_when_shown_and_the_patients_are_not(link, clinician):
    questions = [scale("a", 0, 10), item("fell", "boolean"), item("b", "text"), item("c", "text")]
    ask(*questions, total_rule="sum", urgent=["score>=10"])
    Page(link).send(**CONSENT, q0="1", q1="0", q2="No")
    its_page = page_of(FollowUp.objects.get())
    page = clinician.post(its_page, {"take": 1}, follow=True, headers=KOREAN).text
    assert all(words in page for words in ("총점: &gt;= 10", "<td>예</td>", "<td>No</td>"))
