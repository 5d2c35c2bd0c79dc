"""A user sees her own departments' follow-ups, patients and exports."""

import pytest
from django.contrib.auth.models import User

from inbox.models import AuditEntry, Message
from survey.console import access
from survey.models import Assignment, Decline, Group, hashes
from tests.support.driving import NAME, PATIENT, command, send, timeline, work
from tests.support.follow_ups import CLOSE, answer_urgently, member_of, page_of, untaken

EMERGENCY = {"emergency": 1, "reason": "She is in our emergency room"}


@pytest.fixture
def of_cardiology(follow_up, cardiology, simulator):
    """Beside oncology's S-1."""
    return answer_urgently(simulator, "S-2", "CARD1", patno="00099999", patNm="Second patient")


@pytest.fixture
def cardiologist(of_cardiology):
    return member_of("CARD", "Operator")


def screens_of(number):
    survey = Assignment.objects.get(subject=hashes.subject(number))
    row = Message.objects.filter(subject=survey.subject, topic="registration").first()
    by_survey = ("help", "declines", "set-time", "wrong-patient")
    return [
        page_of(survey.follow_ups.get()),
        timeline(number),
        f"{timeline(number)}reveal/",
        f"/admin/survey/assignment/{survey.pk}/change/",
        f"/admin/survey/assignment/{survey.pk}/void/",
        f"/admin/inbox/inboxmessage/{row.pk}/change/",
        f"/admin/correct/{row.pk}/",
        *(f"/admin/{screen}/{survey.pk}/" for screen in by_survey),
    ]


def listed(client, model):
    return list(client.get(f"/admin/survey/{model}/").context["cl"].result_list)


def test_lists_hold_only_her_own_and_a_user_in_no_department_sees_all(
    follow_up, of_cardiology, cardiologist, operator
):
    for client, follow_ups in (
        (cardiologist, [of_cardiology]),
        (operator, [follow_up, of_cardiology]),
    ):
        assert listed(client, "followup") == follow_ups
        assert {*listed(client, "assignment")} == {each.assignment for each in follow_ups}
        worklist = client.get("/admin/").context["worklist"]
        assert [row[0] for row in worklist["rows"]] == follow_ups
        assert worklist["count"] == len(follow_ups)


def test_a_user_in_two_departments_sees_both(cardiologist):
    User.objects.get().departments.add(Group.objects.get(code="ONC"))
    assert len(listed(cardiologist, "followup")) == 2


def test_no_screen_shows_or_changes_another_departments_patient(cardiologist):
    acts = {"take": 1, "reason": "Curious", "entered_by": "staff", "choice": "decline_all"}
    for url in screens_of("S-1"):
        for page in (cardiologist.get(url, follow=True), cardiologist.post(url, acts, follow=True)):
            assert (url, page.status_code) == (url, 403)
            assert not any(words in page.text for words in (NAME[0], "S-1", "Pain"))
    assert (AuditEntry.objects.count(), untaken().count()) == (0, 2)
    assert {cardiologist.get(url, follow=True).status_code for url in screens_of("S-2")} == {200}


def test_a_search_says_only_that_another_department_has_her(cardiologist):
    send(srvyDrawupNo="S-3")
    work()
    page = cardiologist.post("/admin/search/", {"term": PATIENT}, follow=True).text
    assert page.count("Another department") == 2
    assert not any(words in page for words in ("S-1", "Pain", "answered"))


def test_an_export_holds_only_her_own_and_the_log_says_whose(cardiologist, of_cardiology):
    asked = {"form": of_cardiology.assignment.form_id, "ending": "csv", "reason": "An audit"}
    table = b"".join(cardiologist.post("/admin/export/", asked).streaming_content).decode()
    assert (len(table.splitlines()), "CARD" in table, "ONC" in table) == (2, True, False)
    assert AuditEntry.objects.get().detail == "1 survey of form PAIN01, of CARD"


def test_in_an_emergency_she_looks_with_a_reason_for_an_hour_at_that_survey_alone(
    cardiologist, its_page, simulator
):
    another = page_of(answer_urgently(simulator, "S-3"))
    assert cardiologist.post(its_page, EMERGENCY | {"reason": " "}).status_code == 403
    assert cardiologist.post(its_page, EMERGENCY, follow=True).status_code == 200
    entry = AuditEntry.objects.get()
    assert (entry.action, entry.note) == ("look beyond own department", EMERGENCY["reason"])
    assert entry.links.get().subject == hashes.subject("S-1")
    statuses = [cardiologist.get(url).status_code for url in (timeline(), another)]
    assert statuses == [200, 403]

    session = cardiologist.session
    ends_at = session[access.GRANTS][hashes.subject("S-1")]
    session[access.GRANTS] = {hashes.subject("S-1"): ends_at - 3600}
    session.save()
    assert cardiologist.get(timeline()).status_code == 403


def test_what_she_took_on_in_an_emergency_stays_hers_to_close_and_its_department_sees_it(
    cardiologist, follow_up, its_page
):
    for act in (EMERGENCY, {"take": 1}):
        cardiologist.post(its_page, act)
    session = cardiologist.session
    del session[access.GRANTS]
    session.save()
    assert follow_up in listed(cardiologist, "followup")
    cardiologist.post(its_page, CLOSE)
    assert "Closed by Operator of CARD" in member_of("ONC").get("/admin/survey/followup/").text
    assert cardiologist.get(its_page).status_code == 403


def test_an_alert_for_several_leads_her_by_the_worklist_to_that_question(cardiologist, its_page):
    for url in ("/admin/", "/admin/survey/followup/"):
        page = cardiologist.get(url).text
        assert ("1 answer in another department" in page, its_page in page) == (True, False)
    assert cardiologist.get("/admin/survey/followup/elsewhere/").url == its_page


@pytest.mark.parametrize(("number", "declines"), [(PATIENT, 0), ("00099999", 1), ("00055555", 1)])
def test_she_stops_no_notices_of_a_patient_who_is_only_anothers(cardiologist, number, declines):
    cardiologist.post("/admin/declines/", {"patno": number, "choice": "decline_all", "reason": "x"})
    assert Decline.objects.count() == declines


def test_a_viewer_has_no_emergencies(of_cardiology):
    assert member_of("CARD", "Viewer").post(timeline(), EMERGENCY).status_code == 403
    assert not AuditEntry.objects.exists()


def test_an_erased_patients_follow_up_stays_with_her_department(cardiologist, follow_up, its_page):
    work()
    command("erase_patient", PATIENT)
    assert listed(member_of("ONC"), "followup") == [follow_up]
    assert cardiologist.get(its_page).status_code == 403


def test_an_administrator_sets_a_users_departments_on_the_record(cardiology, admin_client):
    user = User.objects.create_user("nurse", is_staff=True)
    page = f"/admin/auth/user/{user.pk}/change/"
    given = {"username": "nurse", "is_active": "on", "is_staff": "on"}
    admin_client.post(page, given | {"departments": [cardiology.pk]})
    assert [*user.departments.all()] == [cardiology]
    assert admin_client.get(page).context["adminform"].form["departments"].value() == [
        cardiology.pk
    ]
    assert "Departments (given CARD)" in AuditEntry.objects.get().detail


def test_a_department_with_members_cannot_be_deleted(cardiology, operator):
    member_of("CARD")
    operator.post(f"/admin/survey/group/{cardiology.pk}/delete/", {"post": "yes"})
    assert Group.objects.filter(code="CARD").exists()
