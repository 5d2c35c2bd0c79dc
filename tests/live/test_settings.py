import re
from pathlib import Path

import pytest

from config.environment import Environment

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("INBOX_ENABLED", "flase"),
        ("QUIET_HOURS", "9pm"),
        ("TIME_ZONE", "Asia/Soul"),
        ("DATABASE_URL", "mysql://user:s3cret@127.0.0.1/db"),
        ("ENCRYPTION_KEYS", "s3cret"),
        ("INTAKE_FIELD_NAMES", "patient=PT"),
        ("HOSPITAL_CLIENT", "no.such.Client"),
        ("NOTICE_PROVIDER", "no.such.Provider"),
        ("ALERT_URLS", "nothing://s3cret"),
    ],
)
def test_a_wrong_setting_stops_start_up_and_names_itself(stack, name, value):
    run = stack.command("up", check=False, **{name: value})
    assert run.returncode == 1
    assert f"The setting {name} is wrong" in run.stderr
    assert not re.search("s3cret|Traceback", run.stderr)


def test_a_provider_elsewhere_demands_https_links(stack):
    remote = {"ALIMTALK_URL": "https://provider.example"}
    assert "PUBLIC_URL" in stack.command("check", check=False, **remote).stderr
    assert stack.command("check", PUBLIC_URL="https://survey.example", **remote).returncode == 0


def test_behind_a_tls_proxy_the_deployment_check_is_clean(stack):
    run = stack.command(
        "check",
        "--deploy",
        PUBLIC_URL="https://survey.example",
        TRUSTED_PROXIES="127.0.0.1",
        SECRET_KEY="0123456789abcdef" * 4,
    )
    assert "no issues (0 silenced)" in run.stdout


def test_every_setting_is_in_the_manual():
    documented = set(re.findall(r"`([A-Z_]+)`", (DOCS / "settings.md").read_text()))
    assert set(Environment.model_fields) - documented == set()
