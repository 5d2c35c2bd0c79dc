"""What a start refuses. tests/standalone/test_up.py shows the refusal in a real process."""

import runpy

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import SystemCheckError

from config import settings as settings_module
from simulator.settings import simulator_settings
from tests.support.driving import command


@pytest.fixture
def check(monkeypatch, settings):
    """Read the settings again under a changed environment, and run the start-up checks."""

    def run(*options, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        for name, value in runpy.run_path(settings_module.__file__).items():
            if name.isupper() and name != "DATABASES" and value != getattr(settings, name, None):
                setattr(settings, name, value)
        return command("check", *options)

    return run


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PORT", "eighty"),
        ("INBOX_ENABLED", "flase"),
        ("QUIET_HOURS", "9pm"),
        ("TIME_ZONE", "Asia/Soul"),
        ("DATABASE_URL", "mysql://user:s3cret@127.0.0.1/db"),
        ("DATABASE_URL", "postgresql://user:s3cret@db1:5432,db2:port/db"),
        ("DATABASE_URL", "postgresql://user:s3cret@db1,,db3/db"),
        ("DATABASE_URL", "postgresql://user:s3cret/x@db1,db2/db"),
        ("REDIS_URL", "redis://:s3cret/x@127.0.0.1/0"),
        ("HOSPITAL_URL", "https:///s3cret"),
        ("ENCRYPTION_KEYS", "s3cret"),
        ("CA_FILE", "relative.pem"),
        ("CA_FILE", "/no/such/file.pem"),
        pytest.param("CA_FILE", __file__, id="CA_FILE-no certificate"),
        ("INTAKE_FIELD_NAMES", "patient=PT"),
        ("INTAKE_FIELD_NAMES", "patno"),
        ("INTAKE_FIELD_NAMES", "patno=FORM_CD"),
        ("INTAKE_CHARSET", "klingon"),
        ("RESULT_CODES", "REGISTERED,DONE"),
        ("HOSPITAL_CLIENT", "no.such.Client"),
        ("NOTICE_PROVIDER", "no.such.Provider"),
        ("NOTICE_ALLOWED_NUMBERS", "02-123-4567"),
        ("PHONE_REGION", "Korea"),
        ("ALERT_URLS", "nothing://s3cret"),
    ],
)
def test_a_wrong_setting_stops_start_up_and_names_itself(check, name, value):
    with pytest.raises((ImproperlyConfigured, SystemCheckError)) as refusal:
        check(**{name: value})
    assert f"The setting {name} is wrong" in str(refusal.value)
    assert "s3cret" not in str(refusal.value)


def test_a_provider_elsewhere_demands_https_links(check):
    remote = simulator_settings("https://provider.example")
    with pytest.raises(SystemCheckError, match="PUBLIC_URL"):
        check(**remote)
    assert "no issues" in check(PUBLIC_URL="https://survey.example", **remote)


def test_half_of_alimtalks_settings_name_the_rest(check):
    with pytest.raises(SystemCheckError, match="ALIMTALK_TEMPLATE_CODE is wrong"):
        check(ALIMTALK_URL="http://127.0.0.1:1", ALIMTALK_APP_KEY="key")


def test_behind_a_tls_proxy_the_deployment_check_is_clean(check):
    proxied = {"PUBLIC_URL": "https://survey.example", "TRUSTED_PROXIES": "127.0.0.1"}
    report = check("--deploy", SECRET_KEY="0123456789abcdef" * 4, **proxied)
    assert "no issues (0 silenced)" in report
