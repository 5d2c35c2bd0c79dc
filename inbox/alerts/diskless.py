"""What the storage alarm's processes on one machine share, with neither a disk nor a database."""

import hashlib
import os
import socket
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from inbox.storage import Storage

SHARED_MEMORY = Path("/dev/shm")


def try_to_lock() -> socket.socket | None:
    """Take a lock that ends with its process: a name in Linux's abstract socket space."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0{_install_name()}")
    except OSError:
        lock.close()
        return None
    return lock


def note(trouble: Storage) -> None:
    """Leave a note that outlasts this process, so that another can announce the trouble's end."""
    with suppress(OSError):  # the alarm matters more than its note
        _note_path(trouble).touch(exist_ok=False)


def noted_troubles() -> list[Storage]:
    return [each for each in (Storage.FULL, Storage.AWAY) if _is_our_file(_note_path(each))]


def remove_notes() -> None:
    for trouble in noted_troubles():
        _note_path(trouble).unlink(missing_ok=True)


def _note_path(trouble: Storage) -> Path:
    return SHARED_MEMORY / f"{_install_name()}-{trouble}"


def _is_our_file(path: Path) -> bool:
    """Any user may write to shared memory, and we could not remove another user's note."""
    try:
        return path.lstat().st_uid == os.geteuid()
    except OSError:
        return False


def _install_name() -> str:
    digest = hashlib.sha256(f"{settings.HOME.path} {settings.ADMIN_URL}".encode()).hexdigest()
    return f"survey-inbox-alarm-{digest}"
