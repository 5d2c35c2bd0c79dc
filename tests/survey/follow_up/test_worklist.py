import pytest
from django.db import connection

from inbox.keys import rotation
from inbox.models import AuditEntry, Message, Pause
from survey.models import FollowUp, Recipient, Response, Task
from tests.support.driving import NAME, PATIENT, age, command, send, timeline, work
from tests.support.follow_ups import CLOSE, untaken
from tests.support.patient import URGENT, Page


def audited():
    return list(AuditEntry.objects.order_by("id").values_list("actor", "action"))


def test_it_is_first_on_the_dashboard_with_its_age_and_no_patient(follow_up, viewer):
    age(FollowUp.objects.all(), "opened_at", hours=5)
    page = viewer.get("/admin/").text
    assert page.index('id="worklist"') < page.index("<b>5 h</b>") < page.index('id="banners"')
    assert "S-1" not in page + viewer.get("/admin/survey/followup/").text


def test_those_that_nobody_has_come_first_and_the_closed_last(follow_up, clinician):
    closed, taken, newer = (FollowUp.objects.create() for _ in range(3))
    for each, acts in ((closed, [{"take": 1}, CLOSE]), (taken, [{"take": 1}])):
        for act in acts:
            clinician.post(f"/admin/survey/followup/{each.pk}/change/", act)
    listed = clinician.get("/admin/survey/followup/").context["cl"].result_list
    assert list(listed) == [follow_up, newer, taken, closed]


def test_taking_it_on_shows_the_patient_and_her_answers_on_the_record(its_page, clinician):
    assert NAME not in clinician.get(its_page).text
    page = clinician.post(its_page, {"take": 1}, follow=True).text
    assert all(words in page for words in (NAME, "+821000001234", "I could not walk", "Dizzy"))
    assert audited() == [("clinician", "take on follow-up"), ("clinician", "view follow-up")]


def test_the_second_to_take_it_hears_who_has_it_and_can_take_over(its_page, clinician, operator):
    clinician.post(its_page, {"take": 1})
    page = operator.post(its_page, {"take": 1}, follow=True).text
    assert "You have not taken it on. With clinician" in page
    operator.post(its_page, {"take": 1, "instead_of": "clinician"})
    assert FollowUp.objects.get().taken_by == "operator"


def test_closing_a_colleagues_takes_it_over_first(its_page, clinician, operator):
    clinician.post(its_page, {"take": 1})
    assert "Take it over, and close it" in operator.get(its_page).text
    operator.post(its_page, CLOSE | {"instead_of": "clinician"})
    follow_up = FollowUp.objects.get()
    assert (follow_up.taken_by, follow_up.closed_by) == ("operator", "operator")
    assert audited()[-2:] == [("operator", "take on follow-up"), ("operator", "close follow-up")]


def test_whoever_has_lost_it_to_a_colleague_meanwhile_does_not_close_it_unawares(
    its_page, clinician, operator
):
    clinician.post(its_page, {"take": 1})
    operator.post(its_page, {"take": 1, "instead_of": "clinician"})
    page = clinician.post(its_page, CLOSE | {"instead_of": "clinician"}).text
    assert ("a colleague has taken it over" in page, CLOSE["note"] in page) == (True, True)
    assert FollowUp.objects.open().get().taken_by == "operator"


@pytest.mark.parametrize("lacking", ["outcome", "note"])
def test_closing_takes_an_outcome_and_a_note(its_page, clinician, lacking):
    clinician.post(its_page, {"take": 1})
    assert "is required" in clinician.post(its_page, CLOSE | {lacking: ""}).text
    assert FollowUp.objects.open().exists()


def test_the_note_is_sealed_and_the_closing_audited_once(its_page, clinician):
    clinician.post(its_page, {"take": 1})
    for _ in range(2):
        assert "Closed follow-up" in clinician.post(its_page, CLOSE, follow=True).text
    assert audited().count(("clinician", "close follow-up")) == 1
    assert CLOSE["note"] in clinician.get(its_page).text
    with connection.cursor() as cursor:
        cursor.execute("SELECT content || closing FROM survey_followup")
        [(stored,)] = cursor.fetchall()
    assert not [words for words in (b"son brings", b"arranged", b"walk") if words in stored]


def test_reencrypt_reaches_all_that_is_sealed_here():
    sealed = {f"{each.table}.{each.column}" for each in rotation.sealed_columns()}
    assert {"survey_followup.content", "survey_followup.closing"} < sealed
    assert "survey_helpedlink.entered_by" in sealed


def test_a_note_that_comes_second_is_not_said_to_be_saved(its_page, clinician, operator):
    clinician.post(its_page, {"take": 1})
    clinician.post(its_page, CLOSE)
    page = operator.post(its_page, CLOSE | {"note": "No answer at home"})
    assert "Your note was not saved" in page.text
    assert "No answer at home" in page.text
    assert FollowUp.objects.get().closing["note"] == CLOSE["note"]


def test_a_viewer_can_neither_take_it_nor_learn_whose_it_is(its_page, viewer, clinician):
    assert viewer.post(its_page, {"take": 1}).status_code == 403
    clinician.post(its_page, {"take": 1})
    assert not [each for each in (NAME, "walk", timeline()) if each in viewer.get(its_page).text]
    assert its_page not in viewer.get(timeline()).text
    assert its_page in clinician.get(timeline()).text


def test_a_clinician_cannot_touch_the_queues(follow_up, clinician):
    ids = ",".join(str(pk) for pk in Message.objects.values_list("id", flat=True))
    paths = [f"act/{act}" for act in ("requeue", "retry", "give-up", "dismiss")]
    for path in (*paths, "pause/urgent", "import-dispatches", "export"):
        assert clinician.post(f"/admin/{path}/", {"ids": ids}).status_code == 403
    assert not Pause.objects.exists()


def test_retention_spares_what_an_open_one_needs_and_wipes_it_later(its_page, clinician, configure):
    configure(RETENTION_ANSWER_DAYS=365)
    work()
    age(Task.objects.all(), "closed_at", days=400)
    age(Response.objects.all(), "submitted_at", days=400)
    command("inbox_purge")
    assert (Recipient.objects.get().name, bool(Response.objects.get().content)) == (NAME, True)
    clinician.post(its_page, {"take": 1})
    clinician.post(its_page, CLOSE)
    age(FollowUp.objects.all(), "closed_at", days=366)
    command("inbox_purge")
    assert (Recipient.objects.get().name, Response.objects.get().content) == (None, None)
    assert FollowUp.objects.values_list("content", "closing").get() == (None, None)
    assert clinician.get(its_page).status_code == 200


def test_erasure_removes_a_closed_one(its_page, clinician):
    clinician.post(its_page, {"take": 1})
    clinician.post(its_page, CLOSE)
    work()
    assert "1 follow-ups" in command("erase_patient", PATIENT)
    assert not FollowUp.objects.exists()


def test_erasure_empties_an_open_one_but_leaves_it_in_sight(its_page, clinician):
    work()
    assert "still open" in command("erase_patient", PATIENT, "--dry-run")
    assert "still open" in command("erase_patient", PATIENT)
    left = untaken().values_list("assignment", "response", "notice", "content")
    assert left.get() == (None, None, None, None)
    assert "erased" in clinician.get("/admin/").text
    assert "was erased" in clinician.post(its_page, {"take": 1}, follow=True).text


def test_an_answer_through_a_revoked_link_shows_where_that_link_went(marked, pager, clinician):
    begun = Page(marked)
    send(mblNo="010-0000-5678")
    work()
    begun.send(**URGENT)
    its_page = f"/admin/survey/followup/{FollowUp.objects.get().pk}/change/"
    page = Page("", clinician.post(its_page, {"take": 1}, follow=True)).words
    assert all(words in page for words in ("had gone to+821000001234", "someone else's", "Dizzy"))
