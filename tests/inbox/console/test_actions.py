import pytest

from inbox.models import AuditEntry, Message, Pause
from simulator.faults import Fault
from survey import keys
from survey.models import Assignment, Form
from tests.support.driving import codes, command, send, work, work_to_the_end

INBOX = "/admin/inbox/inboxmessage/"


def confirmed(page, **more):
    """What the confirmation page posts."""
    form = page.context["form"]
    return {"ids": form["ids"].value(), "seen_at": form["seen_at"].value(), **more}


@pytest.fixture
def dead(simulator):
    ids = [send(srvyDrawupNo=f"S-{n}", formCd=form) for n, form in enumerate(["F1", "F1", "F2"])]
    work_to_the_end()
    return ids


def test_everything_that_matches_a_filter_is_requeued_once_despite_a_double_click(operator, dead):
    choice = {"action": "requeue", "index": 0, "select_across": 1, "_selected_action": dead[0]}
    page = operator.post(f"{INBOX}?cause=Form F1 is not registered", choice)
    assert "Requeue: 2 rows" in page.text
    assert not Message.objects.open().exists()
    operator.post("/admin/act/requeue/", confirmed(page))
    assert sorted(Message.objects.open().values_list("id", flat=True)) == dead[:2]
    work_to_the_end()  # they die again before the second click arrives
    operator.post("/admin/act/requeue/", confirmed(page))
    assert not Message.objects.open().exists()
    assert AuditEntry.objects.get().detail == f"2 row(s): #{dead[0]}, #{dead[1]}"


def test_superseded_rows_are_shown_and_left_out_unless_chosen(operator, dead):
    send(srvyDrawupNo="S-0")
    work()
    page = operator.get(f"/admin/act/requeue/?id={dead[0]}")
    assert "1 superseded row is left out" in page.text
    operator.post("/admin/act/requeue/", confirmed(page))
    assert not Message.objects.open().exists()
    operator.post("/admin/act/requeue/", confirmed(page, include_superseded="on"))
    assert Message.objects.open().get().id == dead[0]


def test_dismissing_takes_a_note(operator, dead):
    page = operator.get("/admin/act/dismiss/?box=inbox&cause=Form F2 is not registered")
    assert "required" in operator.post("/admin/act/dismiss/", confirmed(page)).text
    timeline = operator.post("/admin/act/dismiss/", confirmed(page, note="A test"), follow=True)
    assert "Dismissed: A test" in timeline.text
    failures = operator.get("/admin/failures/").text
    assert ("Form F1" in failures, "Form F2" in failures) == (True, False)


def test_retry_now_cuts_a_wait_short_but_jumps_no_queue(operator, simulator):
    ids = [send(formCd="NOPE"), send(msgType="CANCEL")]
    work()
    page = operator.post(INBOX, {"action": "retry", "_selected_action": ids})
    for _ in range(2):
        operator.post("/admin/act/retry/", confirmed(page))
        work()
    assert list(Message.objects.order_by("id").values_list("attempts", flat=True)) == [2, 0]


def test_a_dead_result_is_requeued_under_its_id(operator, simulator):
    simulator.faults["results"] = Fault("fail", status=400)
    send()
    work_to_the_end()
    result_id = simulator.last_headers["results"]["Idempotency-Key"]
    simulator.faults["results"] = Fault()
    page = operator.get(f"/admin/act/requeue/?id={Message.objects.dead().get().id}")
    operator.post("/admin/act/requeue/", confirmed(page))
    work()
    assert [each["resultId"] for each in simulator.hospital.results] == [result_id]


def test_a_topic_is_paused_and_resumed(operator, hospital):
    for _ in range(2):
        operator.post("/admin/pause/results/", {"pause": ""})
    send()
    work()
    assert (codes(hospital), "PAUSED" in operator.get("/admin/").text) == ([], True)
    operator.post("/admin/pause/results/", {"resume": ""})
    work()
    assert codes(hospital) == ["REGISTERED"]
    assert [each.action for each in AuditEntry.objects.order_by("id")] == ["pause", "resume"]


def test_a_viewer_is_refused_every_action(viewer, operator, dead):
    send(srvyDrawupNo="S-9")
    work()
    form, survey = Form.objects.first().pk, Assignment.objects.get().pk
    data = confirmed(operator.get(f"/admin/act/requeue/?id={dead[0]}"), note="n", reason="why")
    for url in (
        *(f"act/{name}" for name in ("requeue", "retry", "dismiss")),
        "pause/results",
        f"timeline/{keys.subject('S-9')}/reveal",
        f"survey/assignment/{survey}/void",
        *(f"survey/form/{each}" for each in ("import", "add", f"{form}/change", f"{form}/urgent")),
        f"survey/form/{form}/questions",
        "inbox/auditentry",
    ):
        assert viewer.post(f"/admin/{url}/", data).status_code == 403, url
    assert not viewer.post(INBOX, {"action": "export", "_selected_action": dead}).streaming
    assert (Message.objects.dead().count(), Pause.objects.count()) == (3, 0)


def test_not_even_a_superuser_edits_or_deletes_a_message_or_the_audit_log(admin_client, dead):
    command("inbox_requeue", dead[0])
    entry = AuditEntry.objects.get()
    for url in (
        f"inboxmessage/{dead[0]}/delete",
        "inboxmessage/add",
        f"auditentry/{entry.pk}/change",
        f"auditentry/{entry.pk}/delete",
    ):
        assert admin_client.post(f"/admin/inbox/{url}/", {"post": "yes"}).status_code == 403
    admin_client.post(f"{INBOX}{dead[0]}/change/", {"status": "COMPLETED"})
    assert Message.objects.get(id=dead[0]).status == "RECEIVED"
