"""The demo and a real install never get into each other's data."""

import pytest
from django.contrib.auth.models import User

from config.home import Home
from standalone import demo
from standalone.errors import CannotStart
from survey.models import AlertChannel
from tests.support.driving import command, send


@pytest.fixture
def home(tmp_path, settings, monkeypatch):
    monkeypatch.setenv("SURVEY_INBOX_HOME", str(tmp_path))
    settings.HOME = Home(tmp_path)
    return settings.HOME


def test_in_a_real_home_the_demo_takes_a_folder_of_its_own(home):
    assert demo.choose_home() == home
    home.secrets_file.touch()
    assert demo.choose_home().path == home.path / "demo"


def test_a_real_install_does_not_start_in_a_demos_home(home):
    demo.password_file(home).touch()
    with pytest.raises(CannotStart, match="holds a demo"):
        command("up")


def test_the_samples_are_not_loaded_into_a_real_home(db, home):
    with pytest.raises(CannotStart, match="no demo's"):
        command("load_samples")


def test_the_samples_are_not_loaded_into_a_database_that_is_in_use(db, home):
    demo.password_file(home).write_text("a password")
    send()
    with pytest.raises(CannotStart, match="is in use"):
        command("load_samples")
    assert not User.objects.exists()


def test_a_demo_that_lacks_the_printed_clinicians_and_pagers_gets_them_once(db, home):
    demo.password_file(home).write_text("a password")
    User.objects.create_superuser("admin", first_name="Demo")
    command("load_samples")
    command("load_samples")
    for name in ("oncology", "cardiology"):
        assert User.objects.get(username=name).check_password("a password")
    pagers = AlertChannel.objects.values_list("name", "group__code")
    assert sorted(pagers) == [
        ("Cardiology", "CARD"),
        ("Oncology", "ONC"),
        ("Orthopaedics", "ORTH"),
        ("Supervisor", None),
    ]
