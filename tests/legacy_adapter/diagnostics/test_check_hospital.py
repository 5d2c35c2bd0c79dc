import pytest
from django.core.management import CommandError

from simulator.faults import Fault
from tests.legacy_adapter.profile.samples import service_answer
from tests.support.driving import command
from tests.support.profiles import example


def test_a_sound_survey_lists_its_forms(hospital):
    report = command("check_hospital", "SV1")
    assert "1 consent\n" in report
    assert "PAIN01, QOL02" in report


@pytest.mark.parametrize(
    ("answer", "explanation"),
    [
        (None, "not configured"),
        ({"groupCode": "ONC", "validDays": 7}, "grpCd: Field required"),
        ({"grpCd": "ONC", "validDays": "a week"}, "validDays"),
        ({"grpCd": "EYE", "validDays": 7}, "Group EYE is not registered"),
    ],
)
def test_a_mismatch_is_explained(hospital, answer, explanation):
    hospital.surveys["SV1"] = answer
    with pytest.raises(CommandError, match=explanation):
        command("check_hospital", "SV1")


def test_a_failing_lookup_is_named(simulator):
    simulator.faults["lookups"] = Fault("html", only="consents")
    with pytest.raises(CommandError, match=r"Consent lookup failed.*HTML"):
        command("check_hospital", "SV1")


def test_a_result_is_sent_only_when_asked_for(hospital):
    command("check_hospital", "SV1")
    assert hospital.results == []
    report = command("check_hospital", "--result", "--field", "srvyDrawupNo=T-9")
    assert [(each["srvyDrawupNo"], each["resultCd"]) for each in hospital.results] == [
        ("T-9", "FAILED")
    ]
    assert "took FAILED for T-9" in report


def test_a_result_that_is_refused_inside_a_200_is_explained(scripted, use_profile):
    use_profile(example("envelope"))
    scripted.answers["/if/survey/result.do"] = service_answer("4711")
    with pytest.raises(CommandError, match=r"code 4711\. That counts as a refusal.*as it says"):
        command("check_hospital", "--result")


def test_a_hospital_without_calls_is_not_called(scripted, use_profile):
    use_profile(example("form"))
    assert "PAIN01, QOL02" in command("check_hospital", "SV1")
    with pytest.raises(CommandError, match="takes no results"):
        command("check_hospital", "--result")
    assert scripted.calls == []
