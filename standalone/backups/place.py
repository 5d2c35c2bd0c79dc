"""Where the backups last went. The note lies beside the home, since settings.env goes with it."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from config.environment import Environment
from config.home import Home
from standalone.backups.folder import Folder
from standalone.files import write_private


class Place(NamedTuple):
    path: str
    is_on_another_disk: bool


def recall(home: Home) -> Place | None:
    try:
        return Place(*json.loads(_note_file(home).read_bytes()))
    except (OSError, ValueError):
        return None


def remember(home: Home, place: Place) -> None:
    if place != recall(home) and not Path(place.path).is_relative_to(home.path):
        with suppress(OSError):  # the home's parent may be closed to us
            home.default_backup_folder.mkdir(mode=0o700, exist_ok=True)
            write_private(_note_file(home), json.dumps(place))


def find_folder_of_lost_home(home: Home, env: Environment) -> Folder:
    last = recall(home)
    return Folder(Path(last.path)) if last and not env.BACKUP_FOLDER else Folder.of(home, env)


def _note_file(home: Home) -> Path:
    return home.default_backup_folder / "place.json"
