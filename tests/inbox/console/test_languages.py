import pytest
from django.contrib.auth.models import Group, User
from django.utils import translation

from inbox.models import AuditEntry, Message
from inbox.text import tables
from simulator.faults import Fault
from tests.support.driving import post_body, row, send, timeline, work, work_to_the_end

KOREAN = {"Accept-Language": "ko-KR,ko;q=0.9,en-US;q=0.8"}
CAUSE = "Form PAIN07 is not registered"
CAUSE_IN_KOREAN = "등록되지 않은 서식입니다: PAIN07"


@pytest.fixture
def dead(simulator):
    ids = [send(srvyDrawupNo=f"S-{n}", formCd="PAIN07") for n in range(3)]
    work_to_the_end()
    return ids


def as_released(ids):
    Message.objects.filter(id__in=ids).update(phrases=None)


@pytest.mark.parametrize(
    ("accepted", "title"), [("ko-KR", "대시보드"), ("en-GB", "Dashboard"), ("de", "Dashboard")]
)
def test_the_console_follows_the_browser(viewer, accepted, title):
    assert f"<h1>{title}</h1>" in viewer.get("/admin/", headers={"Accept-Language": accepted}).text


def test_the_switch_wins_over_the_browser_and_stays_on_the_page(viewer):
    choice = {"language": "en", "next": "/admin/failures/"}
    page = viewer.post("/admin/language/", choice, headers=KOREAN, follow=True)
    assert "<h1>Failures</h1>" in page.text
    assert "<h1>Dashboard</h1>" in viewer.get("/admin/", headers=KOREAN).text


@pytest.mark.parametrize(("headers", "other"), [({}, '"ko">한국어<'), (KOREAN, '"en">English<')])
def test_the_login_pages_switch_names_the_other_language_in_itself(client, db, headers, other):
    assert f"lang={other}" in client.get("/admin/login/", headers=headers).text


def test_no_language_stays_on_the_thread(viewer):
    viewer.get("/admin/", headers=KOREAN)
    assert translation.get_language() == "en"


def test_the_hospitals_accept_language_changes_no_answer(simulator):
    assert post_body(b"{", **KOREAN).content == post_body(b"{").content


def test_a_cause_is_stored_as_its_code_and_values(dead):
    assert row(dead[0]).phrases == {"cause": {"code": "form_missing", "values": {"form": "PAIN07"}}}


@pytest.mark.parametrize(
    "page",
    [
        "/admin/failures/",
        "/admin/inbox/inboxmessage/",
        f"/admin/inbox/inboxmessage/?cause={CAUSE}",
        f"/admin/act/requeue/?box=inbox&cause={CAUSE}",
        "timeline",
    ],
)
def test_a_cause_is_worded_when_it_is_shown(operator, dead, page):
    text = operator.get(timeline("S-0") if page == "timeline" else page, headers=KOREAN).text
    assert CAUSE_IN_KOREAN in text
    assert f">{CAUSE}" not in text


def test_rows_without_a_code_group_and_requeue_with_those_that_have_one(operator, dead):
    as_released(dead[1:])
    [group] = operator.get("/admin/failures/", headers=KOREAN).context["groups"]
    assert group["rows"] == 3
    page = operator.get(f"/admin/act/requeue/?{group['selection']}", headers=KOREAN)
    form = {field.name: field.value() for field in page.context["form"].hidden_fields()}
    done = operator.post("/admin/act/requeue/", form, headers=KOREAN, follow=True)
    assert "메시지 3건을 재처리하도록" in done.text
    assert sorted(Message.objects.open().values_list("id", flat=True)) == dead


def test_rows_without_a_code_show_their_english(operator, dead):
    as_released(dead)
    assert f"<b>{CAUSE}</b>" in operator.get("/admin/failures/", headers=KOREAN).text


def test_what_a_service_answered_is_worded_on_the_timeline_and_the_dashboard(viewer, simulator):
    simulator.faults["lookups"] = Fault("fail", status=502)
    send()
    work()
    for page in (timeline(), "/admin/"):
        text = viewer.get(page, headers=KOREAN).text
        assert "HTTP 502 회신을 받았습니다." in text
        assert "It answered" not in text


def test_a_deed_in_korean_is_audited_in_english_and_read_in_either(admin_client):
    user = User.objects.create_user("nurse", is_staff=True)
    change = {
        "is_staff": "on",
        "username": "nurse",
        "is_active": "on",
        "groups": Group.objects.get(name="Viewer").pk,
    }
    admin_client.post(f"/admin/auth/user/{user.pk}/change/", change, headers=KOREAN)
    entry = AuditEntry.objects.get()
    assert entry.action == "change user"
    assert entry.detail.startswith("nurse: Changed Groups (given Viewer)")
    log = admin_client.get("/admin/inbox/auditentry/?action=change+user", headers=KOREAN).text
    assert "사용자 변경" in log
    assert "(부여: Viewer)" in log


def test_the_audit_log_is_found_by_the_action_that_it_shows(operator, dead):
    operator.post(f"{timeline('S-0')}reveal/", {"reason": "민원"})
    operator.post("/admin/pause/notices/")
    found = (
        operator.get("/admin/inbox/auditentry/?q=열람", headers=KOREAN).context["cl"].result_list
    )
    assert [(entry.action, entry.note) for entry in found] == [("reveal", "민원")]


def test_a_page_that_only_a_form_leads_to_has_no_switch_to_lose_it_by(operator, dead):
    reveal = f"{timeline('S-0')}reveal/"
    assert 'name="language"' in operator.get(reveal).text
    assert 'name="language"' not in operator.post(reveal, {"reason": "She asked"}).text


@pytest.mark.parametrize("action", ["export", "export_xlsx"])
def test_an_export_is_the_same_in_every_language(operator, dead, action):
    def rows(headers):
        choice = {"action": action, "_selected_action": dead}
        file = operator.post("/admin/inbox/inboxmessage/", choice, headers=headers).getvalue()
        return tables.read(file, "utf-8", lambda names: "id" in names, "id")

    assert rows(KOREAN) == rows({})
    assert rows({}).rows[0].cells[7] == CAUSE
