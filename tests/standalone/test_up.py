"""A real install from an empty folder, and the starts that `up` refuses."""

import re
import stat

import psycopg
import pytest
import redis

from testbed.waiting import eventually
from tests.support.driving import MESSAGE


@pytest.fixture(scope="module")
def fresh(installs):
    with installs.empty() as stack:
        for name in ("config", "survey", "granian"):
            (stack.folder / f"{name}.py").write_text("raise SystemExit('shadowed')")
        yield stack.up()


def test_it_starts_even_from_a_folder_with_modules_named_like_its_own(fresh):
    assert fresh.http.get("/readyz").status_code == 200


def test_it_has_no_user_and_no_form_and_says_how_to_make_an_admin(fresh):
    assert fresh.sql("SELECT 1 FROM auth_user UNION SELECT 1 FROM survey_form") == []
    eventually(lambda: "createsuperuser" in fresh.log.read_text(), "the welcome")


def test_it_takes_a_message(fresh):
    assert fresh.post(MESSAGE).json()["status"] == "RECEIVED"


def test_the_keys_that_it_made_open_its_backup(fresh, installs, tmp_path):
    file, secrets = str(tmp_path / "inbox.dump"), str(fresh.home / "secrets.env")
    fresh.command("backup", file)
    with installs.empty() as other:
        assert "send again" in other.command("restore", file, "--secrets", secrets).stdout


def test_it_shows_no_debug_page(fresh):
    assert "DEBUG" not in fresh.http.get("/nowhere").text


def test_its_home_is_closed_to_other_users(fresh):
    assert stat.S_IMODE(fresh.home.stat().st_mode) == 0o700


def test_its_servers_want_their_passwords(fresh):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(fresh.setting("DATABASE_URL"), password="wrong")
    with pytest.raises(redis.AuthenticationError):
        redis.Redis.from_url(re.sub(r":\w+@", "", fresh.setting("REDIS_URL"))).ping()


def test_a_second_start_in_the_same_home_is_refused(fresh):
    assert "already running" in fresh.command("up", check=False).stderr


def test_a_second_start_on_the_same_port_is_refused_in_one_line(fresh):
    other = fresh.command("up", check=False, SURVEY_INBOX_HOME=str(fresh.folder / "other"))
    assert re.fullmatch(r"Port \d+ .* already in use.*\n", other.stderr)


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("DATABASE_URL", "mysql://user:s3cret@127.0.0.1/db", "The setting DATABASE_URL is wrong"),
        ("ALERT_URLS", "nothing://s3cret", "The setting ALERT_URLS is wrong"),
    ],
    ids=["by its type", "by a check"],
)
def test_a_wrong_setting_ends_the_start(installs, name, value, words):
    with installs.empty(**{name: value}) as stack:
        assert_it_ends_without_a_secret_or_a_traceback(stack.command("up", check=False), words)


def test_a_key_that_does_not_open_the_stored_data_ends_the_start(stack):
    run = stack.command("up", check=False, ENCRYPTION_KEYS="s3cret" * 6)
    assert_it_ends_without_a_secret_or_a_traceback(run, "ENCRYPTION_KEYS lacks a key")


def assert_it_ends_without_a_secret_or_a_traceback(run, words):
    assert (run.returncode, words in run.stderr) == (1, True)
    assert not re.search("s3cret|Traceback", run.stderr)


def test_a_folder_with_other_contents_keeps_its_permissions(installs, tmp_path):
    (tmp_path / "someone else's").touch()
    tmp_path.chmod(0o755)
    with installs.empty(SURVEY_INBOX_HOME=str(tmp_path)) as stack:
        assert "no file" not in stack.command("restore", __file__, check=False).stderr
    assert (tmp_path / "up.lock").exists()
    assert tmp_path.stat().st_mode & 0o777 == 0o755
