"""How a command learns the settings of the `up` that runs in its home.

`up` notes them in the home, except for the secrets in its environment. Those were kept off the
disk on purpose, so a command reads them from the process, as only its user and root may.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from config.environment import Environment
from config.home import Home
from config.setting_sources import read_dotenv

PROCESS = "SURVEY_INBOX_PROCESS"
SECRET_ENDINGS = ("_KEY", "_KEYS", "_TOKEN", "_URL", "_URLS")  # a URL may hold a password


def to_note(given: Mapping[str, str]) -> dict[str, str]:
    """What this process may write down of the environment that it was `given`."""
    ours = {name: value for name, value in given.items() if name in Environment.model_fields}
    plain = {name: value for name, value in ours.items() if not name.endswith(SECRET_ENDINGS)}
    return plain if plain == ours else plain | {PROCESS: str(os.getpid())}


def settings_of(home: Home) -> dict[str, str]:
    """Empty if the secrets are out of reach: half of the settings would mislead a command."""
    noted = read_dotenv(home.running_file)
    if PROCESS not in noted:
        return noted
    try:
        environ = _environment_of(int(noted[PROCESS]))
    except OSError:
        return {}
    if not _is_at(home, environ):  # `up` was killed, and another process has its id
        return {}
    return {name: environ[name] for name in Environment.model_fields if name in environ} | noted


def _environment_of(process: int) -> dict[str, str]:
    entries = os.fsdecode(Path(f"/proc/{process}/environ").read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)


def _is_at(home: Home, environ: Mapping[str, str]) -> bool:
    theirs = environ.get("SURVEY_INBOX_HOME")
    return theirs is not None and os.path.realpath(theirs) == os.path.realpath(home.path)
