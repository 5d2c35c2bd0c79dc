import pytest

from inbox.models import AuditEntry, Message
from tests.support.driving import PATIENT, notify, send, timeline, work, work_to_the_end


def search(client, term):
    return client.post("/admin/search/", {"term": term}, follow=True)


def landed_on(page):
    return page.request["PATH_INFO"]


@pytest.mark.parametrize(
    ("term", "matched"),
    [(PATIENT, "patient number"), (" S-1 ", "srvyDrawupNo"), ("#{id}", "the #id of a row")],
)
@pytest.mark.parametrize("form", ["PAIN01", "NOPE"])
def test_a_search_leads_to_the_timeline_and_is_audited_without_its_term(
    simulator, viewer, term, matched, form
):
    send(srvyDrawupNo="S-0", patno="9")
    message = send(formCd=form)
    work()
    page = search(viewer, term.format(id=message))
    assert (landed_on(page), f"Found by {matched}." in page.text) == (timeline(), True)
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.origin, entry.action) == ("viewer", "127.0.0.1", "search")
    assert entry.detail == f"1 match, by 1 row: #{message}"


@pytest.mark.parametrize(
    ("field", "number"), [("msgId", "777777"), ("msgId", "P-7"), ("srvyDrawupNo", "777777")]
)
def test_a_number_that_is_no_patients_does_not_pass_for_one(simulator, viewer, field, number):
    send(**{field: number})
    notify()
    page = search(viewer, number)
    assert landed_on(page) == "/admin/search/"
    assert ("No patient has this number" in page.text, f"Found by {field}" in page.text) == (
        True,
        True,
    )
    assert "; open" not in page.text


def test_a_bare_number_that_matches_only_an_id_says_so(simulator, viewer):
    page = search(viewer, send()).text
    assert ("Found by the #id of a row" in page, timeline() in page) == (True, True)
    assert "may be another patient" in page


@pytest.mark.parametrize("term", ["00099999", "M-B", "#{id}"])
def test_a_message_that_names_anothers_survey_is_not_answered_with_that_survey(
    simulator, viewer, term
):
    send()
    notify()
    message = send(patno="00099999", msgId="M-B")
    work_to_the_end()
    page = search(viewer, term.format(id=message))
    assert landed_on(page) == "/admin/search/"
    assert "DEAD. The survey is registered for another patient." in page.text
    assert (
        viewer.get(timeline()).text.count("This row is for another patient") == 2
    )  # and its result


def test_a_patients_own_survey_comes_first_and_another_match_is_named(simulator, viewer):
    send(srvyDrawupNo="other", patno="9", msgId=PATIENT)
    send()
    work()
    results = search(viewer, PATIENT).context["results"]
    assert [(matched, words.endswith("; open")) for _, matched, words in results] == [
        ("Found by patient number", True),
        ("Found by msgId", False),
    ]


def test_a_patients_surveys_are_found_after_their_messages_are_gone(simulator, viewer):
    send(srvyDrawupNo="S-1")
    send(srvyDrawupNo="S-2")
    work()
    Message.objects.all().delete()
    page = search(viewer, PATIENT).text
    assert timeline("S-1") in page
    assert timeline("S-2") in page
    assert "Pain this week" in viewer.get(timeline()).text


@pytest.mark.parametrize("damage", [lambda sealed: sealed[:-4], lambda sealed: "é", str.upper])
def test_a_damaged_address_of_results_asks_for_a_new_search(simulator, viewer, damage):
    address = viewer.post("/admin/search/", {"term": "12345"}).url
    assert "12345" not in address
    page = viewer.get("/admin/search/", {"for": damage(address.partition("=")[2])})
    assert (page.status_code, "Type the whole" in page.text) == (200, True)
