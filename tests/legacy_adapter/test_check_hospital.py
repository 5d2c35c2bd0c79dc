import pytest
from django.core.management import CommandError

from simulator.faults import Fault
from tests.support.driving import command


def test_a_sound_survey_lists_its_forms(hospital):
    report = command("check_hospital", "SV1")
    assert "1 consent(s)" in report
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
