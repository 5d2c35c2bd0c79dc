"""form.toml: a form post in EUC-KR, with no way back."""

import pytest
from django.utils import timezone

from inbox.models import Message
from survey.lifecycle import events
from survey.lifecycle.events import Outcome
from survey.models import Assignment
from testbed.stack import KEY
from tests.legacy_adapter.profile.samples import post_form
from tests.support.driving import notify, work, work_to_the_end
from tests.support.profiles import example


@pytest.fixture(autouse=True)
def _hospital(simulator, use_profile, configure):
    use_profile(example("form"))
    configure(HOSPITAL_URL="", QUIET_HOURS=None)


def dead():
    return list(Message.objects.dead().values_list("cause", flat=True))


def test_a_post_is_registered_with_no_call_to_the_hospital():
    assert post_form(name="박 똠", senddt="67/01/05 09:30") == (200, "OK")
    work()
    survey = Assignment.objects.get()
    assert (survey.recipient.name, survey.group.code, survey.valid_for.days) == ("박 똠", "ONC", 7)
    assert f"{timezone.localtime(survey.schedule.due_at):%Y-%m-%d %H:%M}" == "2067-01-05 09:30"
    assert set(Message.objects.values_list("status", flat=True)) == {"COMPLETED"}


@pytest.mark.parametrize("credentials", ["his:wrong", f"other:{KEY}", KEY, "his:"])
def test_both_the_user_and_the_key_must_be_right(credentials):
    status, text = post_form(credentials)
    assert (status, text[:5], Message.objects.filter(box="inbox").count()) == (500, "FAIL|", 0)


def test_a_bad_post_is_told_its_cause():
    assert post_form(ptno=" ") == (500, "FAIL|ptno is required, and is missing or blank.")


def test_a_message_that_fails_is_dead_once():
    post_form(form="UNKNOWN")
    work_to_the_end()
    assert dead() == ["Form UNKNOWN is not registered"]


@pytest.mark.parametrize(
    ("number", "what"),
    [
        ("02-000-0007", "A patient has no usable mobile number"),
        ("010-0000-9999", "A notice did not reach its patient"),
    ],
)
def test_a_patient_who_is_not_reached_comes_to_an_operator_at_once(number, what):
    post_form(tel=number)
    notify()
    assert dead() == [f"{what}, and the hospital takes no results of this kind"]


@pytest.mark.parametrize("urgent", [True, False])
def test_an_urgent_answer_comes_to_an_operator_at_once(urgent):
    post_form()
    work()
    events.queue_about(Assignment.objects.get(), Outcome.ANSWERED, urgent=urgent)
    work()
    cause = "An answer is URGENT, and the hospital takes no results of this kind"
    assert dead() == [cause] * urgent
