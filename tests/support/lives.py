"""Messages about a patient, and what reaches her phones."""

import json
from urllib.parse import urlsplit

from survey.models import Assignment, GuestAccount, Notice, hashes
from tests.support.driving import PATIENT, notify, post_body

OLD, NEW, THIRD = "010-0000-1234", "010-0000-5678", "010-0000-4321"
BORN = "19480523"
OTHER_NUMBER = "00067890"


def tell(kind, patno=PATIENT, **fields):
    """Post a message about a patient, which must be accepted."""
    response = post_body(json.dumps({"msgType": kind, "patno": patno, **fields}).encode())
    assert response.status_code == 200, response.json()
    return response.json()["id"]


def survey(number="S-1"):
    return Assignment.objects.get(subject=hashes.subject(number))


def only_account():
    return GuestAccount.objects.get()


def sent(simulator):
    """Each notice's survey and mobile number, once all that is due has been done."""
    notify()
    numbers = {str(each.pk): each.assignment.number for each in Notice.objects.all()}
    return sorted(
        (numbers[each["recipientGroupingKey"]], f"010-0000-{each['recipientNo'][-4:]}")
        for each in simulator.alimtalk.messages
    )


def newest_link(simulator):
    notify()
    return urlsplit(simulator.alimtalk.messages[-1]["url"]).path


def heard(hospital, number="S-1"):
    notify()
    results = (each for each in hospital.results if each["srvyDrawupNo"] == number)
    return [(each["resultCd"], each["reason"]) for each in results]


def act(staff, name, **fields):
    """One of the console's actions, by the end of its address, on the only patient."""
    address = f"/admin/patients/{only_account().pk}/{name}"
    return staff.post(address, {"reason": "She phoned", **fields}, follow=True)
