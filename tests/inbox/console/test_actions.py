import html
import re
from functools import partial

import pytest
from django.contrib.auth.models import Group, Permission

from inbox import ledger
from inbox.background import global_lock
from inbox.models import AuditEntry, Message, Pause
from simulator.faults import Fault
from survey.models import Assignment, Form, hashes
from testbed.waiting import eventually
from tests.support.correcting import another_window
from tests.support.driving import age, codes, command, send, timeline, work, work_to_the_end
from tests.support.racing import on_another_connection, uncommitted, wait_until_blocked

INBOX = "/admin/inbox/inboxmessage/"
AUDIT_LOG = "/admin/inbox/auditentry/"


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
    assert AuditEntry.objects.get().detail == f"2 rows: #{dead[0]}, #{dead[1]}"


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
    landing = operator.post("/admin/act/dismiss/", confirmed(page, note="A test"), follow=True)
    assert "Dismissed 1 row." in landing.text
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
        *(f"act/{name}" for name in ("requeue", "retry", "give-up", "dismiss")),
        "pause/results",
        f"timeline/{hashes.subject('S-9')}/reveal",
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


def act(client, name, page, **more):
    """The messages that the operator is left with."""
    landing = client.post(f"/admin/act/{name}/", confirmed(page, **more), follow=True)
    return [str(message) for message in landing.context["messages"]]


@pytest.mark.parametrize(
    ("name", "words"), [("requeue", "Requeued 2 rows."), ("dismiss", "Dismissed 2 rows.")]
)
def test_the_second_click_says_what_the_first_did(operator, dead, name, words):
    page = operator.get(f"/admin/act/{name}/", {"id": dead[:2]})
    assert act(operator, name, page, note="Why") == [words]
    assert act(operator, name, page, note="Why") == [f"{words} It was sent twice, and done once."]


@pytest.mark.django_db(transaction=True)
def test_a_click_that_comes_while_the_first_is_at_work_waits_for_it(operator, dead, monkeypatch):
    page = operator.get("/admin/act/requeue/", {"id": dead[0]})
    first, second = (
        partial(another_window(operator).post, "/admin/act/requeue/", confirmed(page), follow=True)
        for _ in range(2)
    )
    turns, ask = [], global_lock._ask
    monkeypatch.setattr(global_lock, "_ask", lambda *what: turns.append(ask(*what)) or turns[-1])
    with uncommitted(partial(ledger.lock, hashes.subject("S-0"))):
        clicks = [on_another_connection(first)]
        wait_until_blocked()
        clicks.append(on_another_connection(second))
        eventually(lambda: False in turns, "the second click to be denied its turn")
    assert ["sent twice, and done once" in click.result().text for click in clicks] == [False, True]
    assert AuditEntry.objects.count() == 1


def test_the_second_operator_hears_what_changed_and_who_did_it(operator, admin_client, dead):
    page = operator.get("/admin/act/dismiss/", {"id": dead[:2]})
    act(admin_client, "requeue", admin_client.get("/admin/act/requeue/", {"id": dead[0]}))
    done, left = act(operator, "dismiss", page, note="Noise")
    assert done == "Dismissed 1 row."
    assert left.startswith("1 row was left alone: it has changed since you saw it. admin")


def test_giving_up_takes_a_note_and_says_what_the_hospital_gets(operator, hospital):
    message = send()
    assert f"/admin/act/give-up/?id={message}" in operator.get(timeline()).text
    page = operator.get("/admin/act/give-up/", {"id": message})
    assert "The hospital gets FAILED" in page.text
    assert "required" in operator.post("/admin/act/give-up/", confirmed(page)).text
    assert act(operator, "give-up", page, note="Sent in error") == ["Gave up on 1 row."]
    work()
    assert (codes(hospital), AuditEntry.objects.get().note) == (["FAILED"], "Sent in error")


def test_an_old_page_does_not_give_up_on_a_row_that_was_requeued_since(operator, simulator):
    message = send(formCd="NOPE")
    page = operator.get("/admin/act/give-up/", {"id": message})
    work_to_the_end()
    command("inbox_requeue", message)
    assert "left alone" in act(operator, "give-up", page, note="Stuck")[0]
    assert Message.objects.open().get().id == message


def test_an_undelivered_result_is_delivered_even_after_a_later_one(operator, simulator):
    simulator.faults["results"] = Fault("fail", status=400, only="REGISTERED")
    send()
    send(msgType="CANCEL")
    work_to_the_end()
    simulator.faults["results"] = Fault()
    page = operator.get("/admin/act/requeue/", {"id": Message.objects.dead().get().id})
    assert "Deliver them all the same" in page.text
    assert [words for words in ("superseded", "SEND") if words in page.text] == []
    assert act(operator, "requeue", page) == ["Requeued 1 row."]
    work()
    later, earlier = simulator.hospital.results
    assert (earlier["resultCd"], earlier["occurredAt"] < later["occurredAt"]) == (
        "REGISTERED",
        True,
    )


def test_failures_that_are_all_superseded_offer_the_step_that_ends_them(operator, dead):
    send(srvyDrawupNo="S-2")
    work()
    [_, group] = operator.get("/admin/failures/").text.split("Form F2 is not registered")
    assert ("Requeue" in group, "Dismiss 1 superseded" in group) == (False, True)
    address = html.unescape(re.search(r'href="(/admin/act/dismiss/[^"]+)"', group)[1])
    act(operator, "dismiss", operator.get(address), note="Overtaken")
    assert "Form F2" not in operator.get("/admin/failures/").text


def test_a_paused_topic_has_a_banner_and_offers_no_retry(operator, simulator):
    message = send(formCd="NOPE")
    work()
    age(Message.objects.all(), "due_at", hours=-1)
    assert "Retry now" in operator.get(timeline()).text
    operator.post("/admin/pause/registration/", {"pause": ""})
    assert "1 row waits until an operator resumes it" in operator.get("/admin/").text
    assert "Retry now" not in operator.get(timeline()).text
    assert "nothing to do" in operator.get("/admin/act/retry/", {"id": message}).text


def test_a_dismissals_note_is_behind_reveal(operator, viewer, dead):
    act(operator, "dismiss", operator.get("/admin/act/dismiss/", {"id": dead[0]}), note="Her son")
    Group.objects.get(name="Viewer").permissions.add(
        Permission.objects.get(codename="view_auditentry")
    )
    entry = AuditEntry.objects.get().pk
    for address in (timeline("S-0"), AUDIT_LOG, f"{AUDIT_LOG}{entry}/change/"):
        page = viewer.get(address)
        assert (page.status_code, "Her son" in page.text) == (200, False)
    assert "Her son" in operator.post(f"{timeline('S-0')}reveal/", {"reason": "Why"}).text


def test_the_audit_log_is_searched_by_survey_and_by_row(operator, dead):
    for message in dead:
        command("inbox_requeue", message)
    for query in ({"q": "S-1"}, {"q": f"#{dead[1]}"}, {"about": hashes.subject("S-1")}):
        log = operator.get(AUDIT_LOG, query)
        assert [each.detail for each in log.context["cl"].result_list] == [f"1 row: #{dead[1]}"]
        assert f'<a href="{timeline("S-1")}">survey S-1</a>' in log.text
