import pytest

from inbox.models import AuditEntry, Message
from tests.support.driving import PATIENT, send, timeline, work


@pytest.mark.parametrize("term", [PATIENT, " S-1 ", "M1", "#{id}"])
@pytest.mark.parametrize("form", ["PAIN01", "NOPE"])
def test_a_search_leads_to_the_timeline_and_is_audited_without_its_term(
    simulator, viewer, term, form
):
    send(srvyDrawupNo="S-0", patno="9")
    message = send(msgId="M1", formCd=form)
    work()
    assert viewer.post("/admin/search/", {"term": term.format(id=message)}).url == timeline()
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.origin, entry.action) == ("viewer", "127.0.0.1", "search")
    assert entry.detail == f"1 survey(s), by 1 row(s): #{message}"


def test_a_bare_number_that_matches_only_an_id_says_so(simulator, viewer):
    page = viewer.post("/admin/search/", {"term": send()}).text
    assert "this may be another patient" in page
    assert timeline() in page


def test_a_patients_surveys_are_found_after_their_messages_are_gone(simulator, viewer):
    send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2")
    work()
    Message.objects.all().delete()
    page = viewer.post("/admin/search/", {"term": PATIENT}).text
    assert timeline("S-1") in page
    assert timeline("S-2") in page
    assert "Pain this week" in viewer.get(timeline()).text
