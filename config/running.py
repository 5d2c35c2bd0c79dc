"""How a command learns the settings of the `up` that runs in its home.

`up` writes its settings to running.env, except for the secrets in its environment. The operator
kept those off the disk on purpose, so a command reads them from the process of `up`. Only the same
user and root may do that.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from config.environment import Environment
from config.home import Home
from config.setting_sources import read_dotenv

PROCESS = "SURVEY_INBOX_PROCESS"
SECRET_ENDINGS = ("_KEY", "_KEYS", "_TOKEN", "_URL", "_URLS")  # a URL may hold a password


def settings_to_record(environ: Mapping[str, str]) -> dict[str, str]:
    """Pick the settings in `environ`, with this process's id in place of any secrets."""
    recorded = {}
    for name, value in environ.items():
        if name not in Environment.model_fields:
            continue
        if name.endswith(SECRET_ENDINGS):
            recorded[PROCESS] = str(os.getpid())
        else:
            recorded[name] = value
    return recorded


def read_settings(home: Home) -> dict[str, str]:
    """Read the settings of the `up` that runs in `home`.

    Return none if its secrets are out of reach, since half of the settings would mislead a command.
    """
    recorded = read_dotenv(home.running_file)
    if PROCESS not in recorded:
        return recorded
    try:
        environ = _read_environment(int(recorded[PROCESS]))
    except OSError:
        return {}
    its_home = environ.get("SURVEY_INBOX_HOME")
    if its_home is None or os.path.realpath(its_home) != os.path.realpath(home.path):
        return {}  # `up` was killed, and another process has its id
    return {name: environ[name] for name in Environment.model_fields if name in environ} | recorded


def _read_environment(process: int) -> dict[str, str]:
    entries = os.fsdecode(Path(f"/proc/{process}/environ").read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)
