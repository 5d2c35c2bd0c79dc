"""A department's export heeds other departments' consents, and never names them."""

import pytest

from inbox.access.audit import Actor
from simulator.hospital import SAMPLE_CONSENT
from survey.models import Form, GuestAccount
from survey.patients import consents
from tests.support.driving import notify, send
from tests.support.follow_ups import member_of
from tests.support.patient import ANSWERS, Page

TRIAL = {"consentCd": "TRIAL7", "title": "Chemotherapy trial", "text": "Yes?", "requiredYn": "N"}


@pytest.fixture
def answer(simulator, cardiology, configure):
    """Answer a survey of the same patient. SV1 is oncology's code, and CARD1 is cardiology's."""
    configure(NOTICE_MIN_INTERVAL_MINUTES=0)

    def give(survey_code, second_consent=None, agrees=True):
        asked = [SAMPLE_CONSENT, second_consent] if second_consent else [SAMPLE_CONSENT]
        simulator.hospital.consents[survey_code] = asked
        send(srvyDrawupNo=f"S-{survey_code}", srvyNo=survey_code)
        notify()
        ticks = {"consent1": "yes"} if second_consent and agrees else {}
        Page(simulator.alimtalk.messages[-1]["url"]).send(**ANSWERS, **ticks)

    return give


@pytest.fixture
def export(cardiology):
    cardiologist = member_of("CARD", "Operator")
    usual = {"form": Form.objects.get(code="PAIN01").pk, "ending": "csv", "reason": "A study"}
    return lambda **choices: cardiologist.post("/admin/export/", usual | choices)


def count_rows(download):
    return len(download.getvalue().splitlines()) - 1


def names_the_trial(page):
    return TRIAL["consentCd"] in page.text or TRIAL["title"] in page.text


@pytest.mark.parametrize("is_withdrawn", [True, False], ids=["withdrawn", "refused"])
def test_another_departments_consent_stops_the_export_unnamed(answer, export, is_withdrawn):
    answer("SV1", TRIAL, agrees=is_withdrawn)
    answer("CARD1")
    if is_withdrawn:
        consents.withdraw(GuestAccount.objects.get(), "TRIAL7", Actor("staff", "desk"))
    page = export()
    assert not page.streaming
    assert "a consent that is not listed here" in page.text
    assert not names_the_trial(page)
    assert count_rows(export(basis="consent CARE")) == 1


def test_another_departments_consent_cannot_be_found_by_its_code(answer, export):
    answer("SV1", TRIAL)
    answer("CARD1")
    assert count_rows(export()) == 1
    assert not names_the_trial(export(basis="consent TYPO"))
    assert "No patient here was asked" in export(basis="consent TRIAL7").text


def test_the_question_can_be_answered_on_the_page(answer, export):
    answer("CARD1", TRIAL, agrees=False)
    offered = Page("", export()).root.xpath("//input[@type='radio'][@name='basis']/@value")
    assert offered == ["consent CARE", "consent TRIAL7", "none"]


def test_a_shared_consent_counts_where_it_was_last_answered_under_our_own_title(answer, export):
    answer("CARD1", TRIAL | {"title": "Heart study"})
    answer("SV1", TRIAL, agrees=False)
    page = export().text
    assert "Heart study (TRIAL7)" in page
    assert TRIAL["title"] not in page
    assert count_rows(export(basis="consent TRIAL7")) == 0
