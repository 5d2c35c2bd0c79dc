"""What the storage alarm's processes on one machine share, with neither a disk nor a database."""

import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from inbox.storage import Storage

SHARED_MEMORY = Path("/dev/shm")


def take_the_turn() -> socket.socket | None:
    """A lock that ends with its process: a name in Linux's abstract socket space."""
    turn = socket.socket(socket.AF_UNIX)
    try:
        turn.bind(f"\0{_name_of_the_install()}")
    except OSError:
        turn.close()
        return None
    return turn


def note(trouble: Storage) -> None:
    """The note outlasts its process, so that another one can announce the trouble's end."""
    with suppress(OSError):  # the alarm matters more than its note
        _note_of(trouble).touch(exist_ok=False)


def noted_troubles() -> list[Storage]:
    return [each for each in (Storage.FULL, Storage.AWAY) if _is_our_file(_note_of(each))]


def remove_notes() -> None:
    for trouble in noted_troubles():
        _note_of(trouble).unlink(missing_ok=True)


def _note_of(trouble: Storage) -> Path:
    return SHARED_MEMORY / f"{_name_of_the_install()}-{trouble}"


def _is_our_file(path: Path) -> bool:
    """Any user may write to shared memory, and we could not remove another user's note."""
    try:
        return path.lstat().st_uid == os.geteuid()
    except OSError:
        return False


def _name_of_the_install() -> str:
    digest = hashlib.sha256(f"{settings.HOME.path} {settings.ADMIN_URL}".encode()).hexdigest()
    return f"survey-inbox-alarm-{digest}"
