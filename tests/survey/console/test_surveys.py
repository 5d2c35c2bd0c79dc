import pytest

from survey import keys
from survey.models import Assignment, Task
from tests.support.driving import age, send, timeline, work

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
    age(Task.objects.filter(assignment__subject=keys.subject("expired")), "expires_at", days=15)
    rows = viewer.get(SURVEYS, {"standing": standing}).context["cl"].result_list
    assert {survey.number for survey in rows} == listed


def test_a_row_leads_to_its_timeline(simulator, viewer):
    send()
    work()
    assert viewer.get(f"{SURVEYS}{Assignment.objects.get().pk}/change/").url == timeline()
    assert viewer.get(f"{SURVEYS}nonsense/change/").status_code == 404
