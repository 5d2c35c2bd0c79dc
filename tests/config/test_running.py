import os

import pytest

from config import running
from config.home import Home
from standalone.files import as_dotenv


@pytest.mark.parametrize("process", [os.getppid(), 2**22 + 1], ids=["another's id", "gone"])
def test_the_settings_of_an_up_that_was_killed_are_passed_over(tmp_path, process):
    home = Home(tmp_path)
    home.running_file.write_text(as_dotenv({running.PROCESS: str(process), "PORT": "8001"}))
    assert running.read_settings(home) == {}
