"""The patient's page in the console, and how the details on it are protected."""

import pytest
from django.contrib.auth.models import User

from inbox import retention
from inbox.keys import keyring
from inbox.models import AuditEntry
from survey.models import Concern, hashes
from survey.patients import messages
from tests.support.driving import NAME, PATIENT, command, send, timeline, work
from tests.support.lives import BORN, OTHER_NUMBER, only_account, survey, tell


@pytest.fixture
def page(link):
    tell("UPDATE", birthDt=BORN)
    work()
    return f"/admin/patients/{only_account().pk}/"


def test_it_is_masked_and_each_look_is_audited(page, viewer, operator):
    assert page in viewer.get(timeline()).text
    text = viewer.get(page).text
    assert ("S-1" in text, "Record her death" in text) == (True, False)
    assert not any(secret in text for secret in (NAME, PATIENT, "1948", "00001234"))
    assert AuditEntry.objects.get().action == "view patient"
    assert "1948-05-23" in operator.post(f"{timeline()}reveal/", {"reason": "A call"}).text


def test_another_department_sees_neither_her_nor_her_messages(page, operator, cardiology):
    cardiology.members.add(User.objects.get(username="operator"))
    Concern.objects.create(assignment=survey(), kind=Concern.Kind.LOCKED)
    about_her = f"/admin/timeline/{messages.subject_of(hashes.patient(PATIENT))}/"
    screens = [page + each for each in ("", "details/", "merge/", "do/death/", "withdraw/")]
    for address in [
        *screens,
        about_her,
        f"{about_her}reveal/",
        f"/admin/keep-answer/{survey().pk}/",
    ]:
        assert operator.post(address, {"reason": "Curious"}).status_code == 403
    assert "S-1" not in operator.get("/admin/patients/").text

    send(srvyDrawupNo="S-2", srvyNo="CARD1")
    work()
    text = operator.get(page).text
    assert ("S-2" in text, "S-1" in text, about_her in text) == (True, False, True)


def test_retention_wipes_her_birth_date_with_her_number(page, configure):
    configure(RETENTION_CONTACT_DAYS=0)
    retention.purge()
    assert only_account().birth_date == "1948-05-23"
    send(msgType="CANCEL")
    work()
    retention.purge()
    assert (
        only_account().name,
        only_account().phone,
        only_account().phone_key,
        only_account().birth_date,
    ) == (None, None, "", None)


def test_her_details_and_prior_number_open_under_a_new_key(page, configure, settings, operator):
    tell("MERGE", OTHER_NUMBER, priorPatno=PATIENT)
    work()
    new_key = "a new key, of at least 32 characters"
    configure(ENCRYPTION_KEYS=[new_key, *settings.ENV.ENCRYPTION_KEYS], INBOX_SWEEP_SECONDS=0.01)
    keyring.hash_key.cache_clear()
    command("reencrypt")
    configure(ENCRYPTION_KEYS=[new_key])
    keyring.hash_key.cache_clear()
    text = operator.post(f"{timeline()}reveal/", {"reason": "A call"}).text
    assert all(each in text for each in ("1948-05-23", OTHER_NUMBER, f"<dd>{PATIENT}</dd>"))
