import pytest

from config.environment import Environment
from standalone.files import as_dotenv, write_private


@pytest.mark.parametrize("value", ["Ward 7's desk: 02-000 #2", 'a\\n"b" ${HOME}\\', "응급실\n119"])
def test_a_setting_reaches_other_commands_as_it_was_given(tmp_path, value):
    write_private(tmp_path / "running.env", as_dotenv({"EMERGENCY_CONTACT": value}))
    assert value == Environment.load(tmp_path / "running.env").EMERGENCY_CONTACT
