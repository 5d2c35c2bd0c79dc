import csv

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError
from django.test import Client

from inbox.models import AuditEntry, Message
from legacy_adapter.outbound import lookups
from simulator.hospital import SAMPLE_CONSENT
from survey import responses
from survey.models import Notice, Response, Task
from tests.support.driving import age, command, send, work
from tests.support.lives import NEW, OTHER_NUMBER, act, heard, newest_link, only_account, survey
from tests.support.patient import ANSWERS, Page

RESEARCH = {"consentCd": "RESEARCH", "title": "Research", "text": "In studies.", "requiredYn": "N"}


@pytest.fixture
def answer(simulator):
    """A new survey of hers, or of another patient."""
    simulator.hospital.consents["SV1"] = [SAMPLE_CONSENT, RESEARCH]

    def give(number="S-1", agrees=True, **fields):
        send(srvyDrawupNo=number, srvyNo="SV1", **fields)
        ticks = {"consent1": "yes"} if agrees else {}
        return Page(newest_link(simulator)).send(**ANSWERS, **ticks)

    return give


@pytest.fixture
def export(tmp_path):
    def rows(*flags):
        file = tmp_path / "out.csv"
        command("export_responses", "PAIN01", file, "--identifiers", "--reason=A study", *flags)
        table = csv.DictReader(file.open(encoding="utf-8-sig"))
        return {row["survey_number"]: row["consents_given"] for row in table}

    return rows


def withdraw(page):
    return page.follow("Withdraw a consent").press("Withdraw this consent")


def test_she_withdraws_it_for_all_her_surveys_and_keeps_her_care(answer, hospital, export):
    answer()
    assert "no longer stands" in withdraw(answer("S-2")).words
    assert export("--no-consent-applies") == {"S-1": "CARE", "S-2": "CARE"}
    assert [each["status"] for each in responses.as_fhir("S-1")["contained"]] == [
        "active",
        "inactive",
    ]
    assert all(each.content["answers"] for each in Response.objects.all())
    send(srvyDrawupNo="S-3")
    assert heard(hospital, "S-3") == [("REGISTERED", "")]


def test_a_link_alone_can_withdraw_but_does_not_tell_how_she_answered(answer):
    def as_a_stranger_sees(thanks):
        return Page(thanks.link, browser=Client()).follow("Withdraw a consent").words

    agreed, refused = answer(), answer("S-2", agrees=False, patno=OTHER_NUMBER)
    assert "have not given" in refused.follow("Withdraw a consent").words
    assert as_a_stranger_sees(agreed) == as_a_stranger_sees(refused)


def test_the_hospital_gets_the_new_result_only_if_it_asks_and_else_an_operator_is_told(
    answer, hospital, configure
):
    withdraw(answer())
    assert [code for code, _ in heard(hospital)] == ["REGISTERED", "ANSWERED"]
    assert Message.objects.dead().get().cause.startswith("A patient has withdrawn a consent")
    configure(RESULT_CODES=["CONSENT_WITHDRAWN"])
    command("inbox_requeue", "--all-dead", "--box", "outbox")
    assert heard(hospital)[-1] == (
        "CONSENT_WITHDRAWN",
        "The patient has withdrawn the consent RESEARCH, for all her surveys.",
    )


def test_a_profile_can_ask_for_it_too(answer, hospital, use_profile):
    use_profile(
        '[results]\npath = "/survey-results"\nbody = "{{ result | tojson }}"\n'
        'answer.trust_any_reply = true\nalso = ["CONSENT_WITHDRAWN"]'
    )
    withdraw(answer())
    assert [code for code, _ in heard(hospital)][1:] == ["ANSWERED", "CONSENT_WITHDRAWN"]


def test_staff_record_a_withdrawal(answer, clinician, viewer):
    answer()
    assert act(viewer, "withdraw/?code=RESEARCH").status_code == 403
    assert "withdrawn on" in act(clinician, "withdraw/?code=RESEARCH").text
    assert "done already" in act(clinician, "withdraw/?code=RESEARCH").text
    entry = AuditEntry.objects.get(action="withdraw consent")
    assert (entry.actor, entry.detail) == ("clinician", "RESEARCH")


@pytest.mark.parametrize("is_withdrawn", [True, False], ids=["withdrawn", "refused"])
def test_an_export_stops_until_its_basis_is_named(answer, export, tmp_path, is_withdrawn):
    answer("S-2", patno=OTHER_NUMBER)
    assert set(export()) == {"S-2"}
    (tmp_path / "out.csv").unlink()
    thanks = answer(agrees=is_withdrawn)
    if is_withdrawn:
        withdraw(thanks)
    send(srvyDrawupNo="unanswered", patno="3")
    work()
    with pytest.raises(CommandError, match=r"RESEARCH.*--consent CODE.*--no-consent-applies"):
        export()
    assert not (tmp_path / "out.csv").exists()
    assert export("--consent", "research") == {"S-2": "CARE|RESEARCH"}
    assert (
        AuditEntry.objects.last().detail
        == "1 survey of form PAIN01, resting on the consent RESEARCH"
    )
    assert set(export("--consent", "CARE")) == {"S-1", "S-2"}
    assert set(export("--no-consent-applies")) == {"S-1", "S-2", "unanswered"}
    with pytest.raises(CommandError, match="asked for: CARE, RESEARCH"):
        export("--consent", "RESERCH")


def test_her_last_word_counts_whichever_form_she_gave_it_in(answer, simulator, export):
    answer()
    send(srvyDrawupNo="S-2", formCd="QOL02", srvyNo="SV1")
    Page(newest_link(simulator)).send(consent0="yes", q0="1", q1="2").send()
    assert survey("S-2").task.is_answered
    with pytest.raises(CommandError, match="RESEARCH"):
        export()
    assert export("--consent", "RESEARCH") == {}


def test_a_new_yes_does_not_bring_back_what_she_withdrew(answer, export):
    withdraw(answer())
    answer("S-2")
    assert set(export("--consent", "RESEARCH")) == {"S-2"}


def test_the_screen_asks_too(answer, operator):
    answer(agrees=False)
    answer("S-2", patno=OTHER_NUMBER)
    chosen = {"form": survey().form_id, "ending": "csv", "reason": "A study"}
    asked = operator.post("/admin/export/", chosen)
    bases = [value for value, _ in asked.context["form"].fields["basis"].choices]
    assert "refused or withdrawn a consent: RESEARCH" in asked.text
    files = [operator.post("/admin/export/", chosen | {"basis": each}).getvalue() for each in bases]
    assert [len(each.splitlines()) - 1 for each in files] == [2, 1, 2]


@pytest.mark.parametrize("resend", [{"srvyNo": "SV1"}, {}], ids=["with its code", "without"])
def test_a_reopened_survey_asks_todays_consents(link, simulator, resend):
    age(Task.objects.all(), "expires_at", days=365)
    age(Notice.objects.all(), "accepted_at", days=365)
    simulator.hospital.consents["SV1"] = [RESEARCH]
    lookups.forget("SV1")
    send(**resend)
    words = Page(newest_link(simulator)).words
    assert ("In studies." in words, "Use of your answers" in words) == (True, False)
    assert "no longer in use" in Page(link).words


def test_a_resend_of_an_open_survey_needs_no_lookup(link, hospital):
    lookups.forget("SV1")
    hospital.lookups.clear()
    send(srvyNo="SV1")
    assert (heard(hospital)[-1][0], hospital.lookups) == ("RESENT", {})


def test_a_stranger_at_a_wrong_number_cannot_withdraw_what_she_gave(answer, export):
    answer()
    withdraw(answer("S-2", mblNo=NEW))
    assert export("--consent", "RESEARCH") == {}
    responses.void(survey("S-2"))
    assert "RESEARCH" in export("--consent", "RESEARCH")["S-1"]


def test_a_link_that_has_not_been_answered_cannot_withdraw(answer, simulator):
    answer()
    send(srvyDrawupNo="S-2", srvyNo="SV1")
    Client().post(f"{newest_link(simulator)}?consents", {"withdraw": "RESEARCH"})
    assert "withdrawn_at" not in Response.objects.get().content["consents"][1]


def test_a_withdrawal_unticks_the_consent_in_her_drafts(answer, simulator):
    thanks = answer()
    send(srvyDrawupNo="S-2", srvyNo="SV1")
    second = newest_link(simulator)
    Page(second).save(**ANSWERS, consent1="yes")
    withdraw(thanks)
    assert Page(second).answers | {"version": 1} == ANSWERS


def test_staff_see_only_the_consents_of_their_own_departments(answer, clinician, cardiology):
    answer()
    send(srvyDrawupNo="S-2", srvyNo="CARD1")
    work()
    assert "RESEARCH" in clinician.get(f"/admin/patients/{only_account().pk}/").text
    cardiology.members.add(User.objects.get(username="clinician"))
    text = clinician.get(f"/admin/patients/{only_account().pk}/").text
    assert ("S-2" in text, "RESEARCH" in text) == (True, False)
