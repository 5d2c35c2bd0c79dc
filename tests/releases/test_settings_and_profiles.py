"""The settings and the profiles that the manual of 1.7.0 showed."""

import base64

import certifi
import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from dotenv import dotenv_values

from config.environment import Environment
from survey.models import Assignment
from tests.releases import manual
from tests.support.driving import command, work

# The changelog's upgrade step: a profile must say that it means what is unsafe.
UPGRADE_STEPS = {"form": ("[intake.answer]\n", "[intake.answer]\nunavailable_as_refused = true\n")}
BASIC = {"Authorization": f"Basic {base64.b64encode(b'his:any').decode()}"}


def profile(name):
    text = (manual.PROFILES / f"{name}.toml").read_text()
    return text.replace(*UPGRADE_STEPS[name]) if name in UPGRADE_STEPS else text


def test_each_setting_is_taken_from_the_settings_file(tmp_path):
    file = tmp_path / "settings.env"
    files = f"CA_FILE={certifi.where()}\nHOSPITAL_PROFILE={manual.PROFILES / 'envelope.toml'}\n"
    file.write_text((manual.FOLDER / "settings.env").read_text() + files)
    assert Environment.load(file, environ={}).model_fields_set == set(dotenv_values(file))


@pytest.mark.parametrize("name", ["connecting", "dataset", "envelope", "form", "hl7"])
def test_a_profile_reads_its_request(use_profile, name):
    use_profile(profile(name))
    report = command("check_profile", manual.PROFILES / f"{name}.request")
    assert all(value in report for value in ("7001", "00004321", "PAIN01"))


def test_a_profile_that_needs_an_upgrade_step_is_told_which(use_profile):
    with pytest.raises(ImproperlyConfigured, match="unavailable_as_refused = true"):
        use_profile((manual.PROFILES / "form.toml").read_text())


@pytest.mark.parametrize(
    ("name", "path", "headers", "answer", "replies"),
    [
        (
            "connecting",
            "/ocs/orders",
            {},
            '{"txNo": "A-1001", "rc": "00", "msg": ""}',
            {"/ocs/results": '{"rc": "00"}'},
        ),
        (
            "dataset",
            "/nexacro/survey.xml",
            {},
            '<Parameter id="ErrorCode" type="int">0</Parameter>',
            {
                "/nexacro/result.xml": "<Root><Parameters>"
                '<Parameter id="ErrorCode">0</Parameter></Parameters></Root>'
            },
        ),
        (
            "envelope",
            "/his/survey/send.do",
            {"X-API-KEY": "any"},
            '{"TRX_ID": "T-1", "RESULT_CD": "0000", "RESULT_MSG": "OK"}',
            dict.fromkeys(
                ["/if/survey/info.do", "/if/survey/agree.do", "/if/survey/result.do"],
                '{"header": {"RESULT_CD": "0000"}, "body": {"DEPT_CD": "ONC", "VALID_DAY": 7}}',
            ),
        ),
        ("form", "/survey/recv.jsp", BASIC, "OK", {}),
    ],
    ids=["connecting", "dataset", "envelope", "form"],
)
def test_a_profile_registers_a_survey_and_reports_it(
    use_profile, configure, scripted, name, path, headers, answer, replies
):
    configure(INTAKE_API_KEYS=["any"])
    use_profile(profile(name))
    scripted.answers |= replies
    request = (manual.PROFILES / f"{name}.request").read_bytes()
    assert answer in Client().generic("POST", path, request, "text/plain", headers=headers).text
    work()
    assert Assignment.objects.get().recipient.phone == "+821000001234"
    assert sorted(call.path for call in scripted.calls) == sorted(replies)
    assert command("inbox_status", "--check-drained")
