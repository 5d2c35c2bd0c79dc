import re
from pathlib import Path

import pytest

from config.environment import Environment
from testbed.stack import Stack

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("INBOX_ENABLED", "flase"),
        ("QUIET_HOURS", "9pm"),
        ("TIME_ZONE", "Asia/Soul"),
        ("DATABASE_URL", "mysql://user:s3cret@127.0.0.1/db"),
        ("REDIS_URL", "redis://:s3cret/x@127.0.0.1/0"),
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


def test_a_blank_hides_no_stored_key_but_does_end_quiet_hours(tmp_path, monkeypatch):
    (tmp_path / "secrets.env").write_text("SECRET_KEY=kept${x}\nQUIET_HOURS=22:00-7:00")
    monkeypatch.setenv("SECRET_KEY", "")
    monkeypatch.setenv("QUIET_HOURS", "")
    loaded = Environment.load(tmp_path / "secrets.env")
    assert (loaded.SECRET_KEY, loaded.QUIET_HOURS) == ("kept${x}", None)


def test_a_folder_with_other_contents_keeps_its_permissions(tmp_path):
    (tmp_path / "someone else's").touch()
    tmp_path.chmod(0o755)
    with Stack(SURVEY_INBOX_HOME=str(tmp_path)) as stack:
        assert "no file" not in stack.command("restore", __file__, check=False).stderr
    assert (tmp_path / "up.lock").exists()
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_every_setting_is_in_the_manual():
    documented = set(re.findall(r"`([A-Z_]+)`", (DOCS / "settings.md").read_text()))
    assert set(Environment.model_fields) - documented == set()
