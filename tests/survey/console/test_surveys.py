from urllib.parse import urlsplit

import pytest

from simulator.patients import send_answers
from survey.models import Assignment, Response, Task, hashes
from tests.support.driving import age, notify, send, timeline, work

SURVEYS = "/admin/survey/assignment/"


@pytest.mark.parametrize(
    ("standing", "listed"),
    [
        ("OPEN", {"waiting", "silent"}),
        ("WAITING", {"waiting"}),
        ("EXPIRED", {"expired"}),
        ("CANCELLED", {"cancelled"}),
        ("ANSWERED", set()),
    ],
)
def test_the_list_is_filtered_by_how_a_survey_stands(simulator, viewer, standing, listed):
    send(srvyDrawupNo="waiting")
    for number in ("silent", "expired", "cancelled"):
        send(srvyDrawupNo=number, sendYn="N")
    send(srvyDrawupNo="cancelled", msgType="CANCEL")
    work()
    age(Task.objects.filter(assignment__subject=hashes.subject("expired")), "expires_at", days=15)
    rows = viewer.get(SURVEYS, {"standing": standing}).context["cl"].result_list
    assert {survey.number for survey in rows} == listed


def test_a_row_leads_to_its_timeline(simulator, viewer):
    send()
    work()
    assert viewer.get(f"{SURVEYS}{Assignment.objects.get().pk}/change/").url == timeline()
    assert viewer.get(f"{SURVEYS}nonsense/change/").status_code == 404


def answer(client, simulator):
    send(formCd="QOL02")
    notify()
    send_answers(client, urlsplit(simulator.alimtalk.messages[-1]["url"]).path, {"q0": "1"})
    return f"{SURVEYS}{Assignment.objects.get().pk}/void/"


def press_void(operator, address, page):
    form = {"response": page.context["form"]["response"].value(), "reason": "A stranger's"}
    return operator.post(address, form, follow=True).text


def test_a_void_page_left_open_spares_a_newer_response(simulator, client, operator):
    address = answer(client, simulator)
    left_open = operator.get(address)
    assert "Voided the response of" in press_void(operator, address, operator.get(address))
    assert "It was voided already" in press_void(operator, address, left_open)
    answer(client, simulator)
    assert "Nothing was voided" in press_void(operator, address, left_open)
    assert [each.voided_at is None for each in Response.objects.order_by("id")] == [False, True]
    log = operator.get("/admin/inbox/auditentry/", {"q": "void"})
    assert (log.context["cl"].result_count, f'href="{timeline()}"' in log.text) == (1, True)


def test_a_post_that_names_no_response_voids_none(simulator, client, operator):
    operator.post(answer(client, simulator), {"reason": "A stranger's"})
    assert Response.objects.get().voided_at is None


def test_with_no_response_nothing_is_said_to_be_void(simulator, operator):
    send()
    work()
    address = f"{SURVEYS}{Assignment.objects.get().pk}/void/"
    assert "no response to void" in operator.get(address, follow=True).text
    assert "no response to void" in operator.post(address, {"reason": "Why"}, follow=True).text
