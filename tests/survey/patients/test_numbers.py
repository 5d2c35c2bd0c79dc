"""A typed patient number that may have lost its zeros stops until a person confirms it."""

import pytest
from django.core.management import CommandError

from inbox.access import audit
from survey.models import Decline, GuestAccount, hashes
from survey.patients import declines, numbers
from tests.support.correcting import put_right
from tests.support.driving import PATIENT, command, send, work

pytestmark = pytest.mark.django_db


def hold(*patient_numbers):
    for number in patient_numbers:
        GuestAccount.objects.create(patient_key=hashes.patient(number), patient_number=number)


def is_held(number):
    return GuestAccount.objects.filter(patient_key=hashes.patient(number)).exists()


@pytest.mark.parametrize(
    ("held", "doubted", "trusted"),
    [
        (["00012345"], ["12345", "80001", "0080001", "000080001"], ["00080001", "12345678", "A-1"]),
        (["12345678"], ["80001"], ["87654321", "00080001"]),
        (["7", "1234", "123456"], [], ["8", "99", "1234567"]),
        (["00012345", "12345", "80001"], ["12345"], ["00012345", "80001"]),
        (["00012345", "2345601", "2345602"], ["80001", "12345"], ["3456789", "00080001"]),
        ([], [], ["80001"]),
    ],
    ids=[
        "with zeros",
        "of one length",
        "counted from 1",
        "held both ways",
        "one with zeros",
        "none",
    ],
)
def test_a_number_is_judged_by_those_that_we_hold(held, doubted, trusted):
    hold(*held)
    assert [each for each in (*doubted, *trusted) if numbers.doubt_about(each)] == doubted


def test_a_patient_who_is_known_only_by_her_decline_counts():
    declines.record(
        declines.Scope.ALL,
        declines.Addressee(hashes.patient(PATIENT)),
        audit.Actor("staff", "desk"),
    )
    assert numbers.doubt_about("12345") == numbers.HELD_WITH_ZEROS


def test_wrong_patient_stops_until_the_number_is_confirmed(simulator, operator):
    send()
    work()
    assert "have 8 digits" in put_right(operator, patno="80001").text
    assert not is_held("80001")
    put_right(operator, patno="80001", number_is_right="on")
    assert is_held("80001")


@pytest.mark.parametrize(("language", "words"), [("en", "wrong leading zeros"), ("ko", "앞자리 0")])
def test_a_decline_stops_until_the_number_is_confirmed(clinician, language, words):
    hold(PATIENT)
    typed = {"patno": "12345", "choice": "decline_all", "reason": "At the desk"}
    page = clinician.post("/admin/declines/", typed, headers={"Accept-Language": language}).text
    assert words in page
    assert 'name="number_is_right"' in page
    assert not Decline.objects.exists()
    clinician.post("/admin/declines/", typed | {"number_is_right": "on"})
    assert declines.find_refusals(declines.Addressee(hashes.patient("12345"))).declined


def test_erasure_stops_unless_it_is_forced(simulator):
    for number in (PATIENT, "12345"):
        send(srvyDrawupNo=f"S-{number}", patno=number)
    work()
    with pytest.raises(CommandError, match="more zeros in front"):
        command("erase_patient", "12345")
    assert is_held("12345")
    command("erase_patient", "12345", "--force")
    assert (is_held("12345"), is_held(PATIENT)) == (False, True)
