from django.db.models.functions import Now

from inbox.models import AuditEntry, Message
from survey.models import Death, FollowUp, GuestAccount, Notice, Response
from tests.support.driving import AUTHORIZED, PATIENT, command, notify, send, timeline, work
from tests.support.lives import BORN, OLD, act, heard, sent, survey, tell
from tests.support.patient import ANSWERS, CONTACT, URGENT, Page, helped_link

CLOSED = ("CANCELLED", "The survey is closed: the patient has died.")
SKIPPED = ("NOTICE_SKIPPED", "No notice is sent: the patient has died.")


def test_it_closes_her_open_and_future_surveys_and_the_hospital_hears_why(link, simulator, client):
    send(srvyDrawupNo="later", sendDtm="2090-01-01")
    work()
    Notice.objects.update(remind_at=Now())
    tell("DECEASED")
    send(srvyDrawupNo="new")
    send()
    assert sent(simulator) == [("S-1", OLD)]
    assert heard(simulator.hospital)[1:] == [CLOSED, SKIPPED]
    assert heard(simulator.hospital, "later")[1:] == [CLOSED]
    assert heard(simulator.hospital, "new") == [SKIPPED]
    assert {survey(each).task.status for each in ("S-1", "later", "new")} == {"DECEASED"}
    status = client.get("/api/legacy/surveys/S-1", headers=AUTHORIZED).json()
    assert (status["state"], status["deceased"], status["declined"]) == ("CANCELLED", True, None)


def test_her_link_asks_nothing_takes_nothing_and_does_not_tell_of_the_death(link, clinician):
    begun, helped = Page(link), helped_link(clinician)
    tell("DECEASED", birthDt=BORN)
    work()
    for page in (Page(link), Page(f"{link}?decline&lang=en&x="), begun.send(**ANSWERS)):
        assert "No answer is needed" in page.words
        assert CONTACT in page.words
        assert not any(words in page.words for words in ("died", "birth", "Stop all", "Pain"))
    assert "has ended" in Page(helped).words
    assert not Response.objects.exists()


def test_an_urgent_answer_at_her_link_is_followed_up_all_the_same(marked, clinician):
    begun = Page(marked)
    tell("DECEASED")
    work()
    assert begun.send(**URGENT).is_urgent
    address = f"/admin/survey/followup/{FollowUp.objects.get().pk}/change/"
    assert "recorded as having died" in clinician.post(address, {"take": 1}, follow=True).text


def test_her_answers_stay(link, hospital):
    Page(link).send(**ANSWERS)
    tell("DECEASED")
    assert [code for code, _ in heard(hospital)] == ["REGISTERED", "ANSWERED"]
    assert (survey().task.status, Response.objects.get().voided_at) == ("ANSWERED", None)


def test_it_may_come_before_her_dispatch_and_outlasts_her_erasure(simulator):
    tell("DECEASED", patNm="홍길동")
    work()
    assert not GuestAccount.objects.exists()
    send()
    assert heard(simulator.hospital) == [SKIPPED]
    assert "That she has died is kept" in command("erase_patient", PATIENT)
    send(srvyDrawupNo="S-2")
    assert heard(simulator.hospital, "S-2") == [SKIPPED]


def test_only_staff_undo_it(link, simulator, clinician, viewer):
    send(srvyDrawupNo="cancelled")
    tell("DECEASED")
    send(srvyDrawupNo="cancelled", msgType="CANCEL")
    tell("UPDATE", patNm="홍길동")
    notify()
    assert act(viewer, "do/alive/").status_code == 403
    assert "She has died" in viewer.get(timeline()).text

    act(clinician, "do/alive/")
    assert heard(simulator.hospital)[-1] == (
        "RESENT",
        "The patient's death was recorded by mistake.",
    )
    assert "Have you had any pain?" in Page(link).words
    assert survey("cancelled").task.status == "CANCELLED"
    assert "done already" in act(clinician, "do/alive/").text
    assert AuditEntry.objects.get(action="undo death").note == "She phoned"


def test_staff_record_it_and_an_operator_tells_a_hospital_that_takes_no_such_result(
    link, clinician, configure
):
    configure(RESULT_CODES=["REGISTERED"])
    assert "is required" in act(clinician, "do/death/", reason="").text
    act(clinician, "do/death/")
    work()
    assert Death.objects.count() == AuditEntry.objects.filter(action="record death").count() == 1
    assert Message.objects.dead().get().cause.startswith("A patient has died")
