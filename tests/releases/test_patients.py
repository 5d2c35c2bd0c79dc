"""Each patient of a release gets one state."""

import pytest
from django.db import connection

from inbox.crypto.fields import Sealed
from inbox.models import Pause
from survey.models import Assignment, GuestAccount, Task, hashes
from survey.patients import survey_updates
from tests.releases.stored import FORMAT_1, FORMAT_2
from tests.support.driving import command, notify
from tests.support.lives import NEW, survey, tell
from tests.support.patient import Page

OPEN = {FORMAT_1: "OPEN-LINK", FORMAT_2: "DRAFT"}  # an open survey whose notice has gone
# As if the answered survey were a later one of the same patient, and had brought her new number.
ONE_PATIENT = """
UPDATE survey_recipient SET account_id = %(account)s, phone = %(phone)s WHERE id = %(later)s;
UPDATE survey_assignment SET registered_at = now() WHERE recipient_id = %(later)s;
DELETE FROM inbox_attempt; DELETE FROM inbox_message
"""


@pytest.fixture(params=[FORMAT_1, FORMAT_2], ids=lambda release: release.name)
def release(request):
    return request.param


def test_each_has_her_surveys_details(upgraded):
    surveys = Assignment.objects.exclude(task__status=Task.Status.WITHDRAWN)
    assert any(each.recipient.phone for each in surveys)
    for recipient in (each.recipient for each in surveys):
        account = recipient.account
        assert (account.name, account.phone) == (recipient.name, recipient.phone)
        assert account.phone_key == hashes.phone(recipient.phone)
    assert not GuestAccount.objects.filter(has_lagging_surveys=True).exists()


def test_a_new_number_reaches_her_old_survey(outside, release):
    Pause.objects.all().delete()
    tell("UPDATE", survey(OPEN[release]).recipient.account.patient_number, mblNo=NEW)
    notify()
    assert "no longer in use" in Page(release.link(OPEN[release])).words
    assert [each["recipientNo"] for each in outside.alimtalk.messages].count("01000005678") == 1


def test_surveys_that_disagree_follow_the_newest(upgraded_without_rollback, release):
    account, later = survey(OPEN[release]).recipient.account_id, survey("ANSWERED").recipient_id
    command("migrate", "survey", "0017")
    values = {"account": account, "later": later, "phone": Sealed.seal("+821000005678")}
    connection.cursor().execute(ONE_PATIENT, values)
    command("migrate")
    assert "no longer in use" in Page(release.link(OPEN[release])).words
    survey_updates.catch_up()
    opened = survey(OPEN[release])
    assert (opened.recipient.phone, opened.schedule.notice) == ("+821000005678", None)
    assert opened.schedule.due_at is not None
    assert not opened.notices.filter(revoked_at=None).exists()
