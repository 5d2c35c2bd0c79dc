"""Operators, in Chromium."""

from playwright.sync_api import expect

from simulator import burst
from simulator.faults import Fault
from testbed.stack import INTAKE, KEY
from testbed.waiting import eventually
from tests.support.driving import MESSAGE, NAME, PATIENT
from tests.support.staff import search


def test_29_failed_overnight(running, log_in):
    page = log_in("Operator")
    expect(page.get_by_text("No messages in this time")).to_be_visible()
    burst.send(running.url + INTAKE, KEY, burst.messages(32, 29), progress=False)
    page.get_by_role("link", name="29 rows have failed for good").click()  # with no reload
    expect(page.get_by_text("Form PAIN07 is not registered: 29 messages, since")).to_be_visible()

    page.get_by_role("link", name="Add form PAIN07").click()
    page.get_by_label("Title:").fill("Pain at night")
    page.locator("#id_distribution_set-0-group").select_option(label="ONC")
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("link", name="Requeue them").click()
    expect(page.get_by_text("Requeue: 29 rows.")).to_be_visible()
    page.get_by_role("button", name="Requeue").dblclick()

    expect(page.locator("#inbox .COMPLETED b")).to_have_text("32")
    expect(page.get_by_text("The form has no questions: 29 notices wait")).to_be_visible()
    assert running.sql("SELECT count(*) FROM inbox_auditentry WHERE action = 'requeue'") == [(1,)]


def test_did_this_patient_get_her_survey(running, log_in):
    running.post(MESSAGE)
    eventually(lambda: running.sql("SELECT 1 FROM survey_notice WHERE state = 'DELIVERED'"))
    page = log_in("Operator")
    search(page, PATIENT)
    expect(page.locator(".facts")).to_contain_text("Delivered by AlimTalk")
    expect(page.get_by_text(NAME)).to_have_count(0)
    page.get_by_role("link", name="Reveal personal data").click()
    page.get_by_label("Reason").fill("She is on the phone")
    page.get_by_role("button", name="Reveal").click()
    expect(page.locator(".panel.facts")).to_contain_text(NAME)
    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_text("She is on the phone")).to_be_visible()


def test_the_lists_keep_a_surveys_number_on_one_line(running, log_in):
    running.post(MESSAGE)
    eventually(lambda: running.sql("SELECT 1 FROM survey_assignment"))
    page = log_in("Viewer")
    for path in ("inbox/inboxmessage", "survey/assignment"):
        page.goto(f"{running.url}/admin/{path}/")
        number = page.locator("#result_list").get_by_text(MESSAGE["srvyDrawupNo"], exact=True)
        expect(number).to_have_css("white-space", "nowrap")


def test_a_viewer_is_offered_no_action_and_refused_each(running, log_in):
    dead = running.post(MESSAGE | {"srvyDrawupNo": "V-1", "formCd": "NOPE"}).json()["id"]
    eventually(lambda: running.rows("DEAD"))
    page = log_in("Viewer")
    search(page, "V-1")
    expect(page.get_by_text("5 attempts")).to_be_visible()
    expect(page.locator("#content .button")).to_have_count(0)
    refused = [f"{page.url}reveal/", f"{running.url}/admin/pause/results/"]
    refused += [
        f"{running.url}/admin/act/{each}/?id={dead}" for each in ("requeue", "give-up", "dismiss")
    ]
    page.get_by_role("link", name="Inbox", exact=True).click()
    expect(page.locator("select[name=action]")).to_have_count(0)
    for address in refused:
        assert page.goto(address).status == 403


def test_two_operators_meet_at_a_poisoned_result(running, log_in):
    running.simulator.faults["results"] = Fault("fail", only="REGISTERED")
    running.post(MESSAGE)
    running.post(MESSAGE | {"msgType": "CANCEL"})
    eventually(lambda: running.sql("SELECT 1 FROM inbox_message WHERE outage_since IS NOT NULL"))
    running.sql("UPDATE inbox_message SET received_at = received_at - interval '3 hours'")
    first, second = pages = log_in("Operator"), log_in("Colleague")
    for page in pages:
        page.get_by_role("link", name="has been open for 3 h").click()
        page.locator("li:target").get_by_role("link", name="Give up").click()
        page.get_by_label("Why").fill("The hospital cannot take it")

    first.get_by_role("button", name="Give up").dblclick()
    expect(first.get_by_text("Gave up on 1 row.")).to_be_visible()
    eventually(lambda: running.simulator.hospital.results, "the result that waited behind it")
    second.get_by_role("button", name="Give up").click()
    expect(second.get_by_text("Operator chose “give up”")).to_be_visible()
    assert running.sql("SELECT actor FROM inbox_auditentry") == [("Operator",)]


def test_the_dashboard_refreshes_under_the_keyboards_focus_and_keeps_it(running, log_in):
    page = log_in("Viewer")
    completed = page.locator("#inbox .COMPLETED")
    page.keyboard.press("Tab")
    completed.focus()
    running.post(MESSAGE)
    expect(completed.locator("b")).to_have_text("1")
    expect(completed).to_be_focused()


def test_the_dashboard_says_when_its_figures_are_old(running, log_in):
    page = log_in("Viewer")
    page.locator("#inbox .DEAD").focus()
    page.context.set_offline(True)
    expect(page.get_by_text("its figures are old")).to_be_visible()


def test_back_leads_to_the_results_of_a_search(running, log_in):
    for number in ("S-1", "S-2"):
        running.post(MESSAGE | {"srvyDrawupNo": number})
    page = log_in("Viewer")
    search(page, PATIENT)
    page.get_by_role("link", name="S-2").click()
    expect(page.get_by_role("heading", name="Survey S-2")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("link", name="S-1")).to_be_visible()


def test_a_long_code_hides_no_column(running, log_in):
    running.post(MESSAGE | {"srvyDrawupNo": "W" * 200, "formCd": "W" * 200})
    eventually(lambda: running.rows("DEAD"))
    page = log_in("Viewer")
    page.get_by_role("link", name="Inbox", exact=True).click()
    expect(page.locator("#result_list .column-why")).to_be_in_viewport(ratio=1)
