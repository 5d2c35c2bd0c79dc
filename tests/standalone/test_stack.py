"""An install with secrets in its environment, no read key yet, and a listener for HL7."""

from urllib.parse import urlsplit

import httpx
import pytest

from config.setting_sources import read_dotenv
from standalone.ports import free_port, is_listened_on
from testbed import wire
from testbed.stack import Stack, clean_environ
from tests.support.logins import SET_UP, code_of, key_on, recovery_codes_on
from tests.support.staff import PASSWORD

SECRETS = {
    "HOSPITAL_TOKEN": "s3cret-token",
    "ALIMTALK_SECRET_KEY": "s3cret-key",
    "METRICS_TOKEN": "s3cret-metrics",
    "ALERT_URLS": "json://user:s3cret@127.0.0.1:1/",
}


@pytest.fixture(scope="module")
def install(installs):
    hl7 = {
        "HOSPITAL_PROFILE": wire.PROFILE,
        "MLLP_BIND": "127.0.0.2",
        "MLLP_PORT": str(free_port()),
    }
    with installs.migrated(**SECRETS, **hl7, READ_API_KEYS="", REQUIRE_SECOND_FACTOR="") as stack:
        yield stack.up()


def test_no_secret_from_the_environment_is_written_into_the_home(install):
    files = [file for file in install.home.iterdir() if file.is_file()]
    assert install.home / "running.env" in files
    assert [file.name for file in files if b"s3cret" in file.read_bytes()] == []


def test_a_command_in_another_shell_still_has_them(install):
    with Stack() as other_shell:
        other_shell.environ = clean_environ() | {"SURVEY_INBOX_HOME": str(install.home)}
        script = "from django.conf import settings; print(settings.ENV.HOSPITAL_TOKEN)"
        assert "s3cret-token" in other_shell.command("shell", "--command", script).stdout
        assert "no issues" in other_shell.command("check").stdout


def test_a_read_key_is_generated(install):
    key = read_dotenv(install.home / "secrets.env")["READ_API_KEYS"]
    path = "/api/legacy/surveys/S-1/response"
    assert install.http.get(path).status_code == 401
    assert install.http.get(path, headers={"Authorization": f"Bearer {key}"}).status_code == 404


def test_the_first_administrator_is_led_from_the_password_to_the_dashboard(install):
    account = ("--no-input", "--username=chief", "--email=chief@hospital.example")
    install.command("createsuperuser", *account, DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    with httpx.Client(base_url=install.url, follow_redirects=True, trust_env=False) as browser:

        def submit(page, **fields):
            fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
            return browser.post(page.url, data=fields, timeout=60)

        set_up = submit(browser.get("/admin/", timeout=60), username="chief", password=PASSWORD)
        assert set_up.url.path == SET_UP
        assert len(recovery_codes_on(submit(set_up, new_code=code_of(key_on(set_up))))) == 10
        assert browser.get("/admin/", timeout=60).url.path == "/admin/"


def test_the_hl7_listener_has_an_address_that_the_console_has_not(install):
    assert is_listened_on("127.0.0.2", int(install.setting("MLLP_PORT")))
    assert not is_listened_on("127.0.0.2", urlsplit(install.url).port)
