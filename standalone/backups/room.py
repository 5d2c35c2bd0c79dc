"""Room on the disks. Backups never take the last of the disk that the database needs."""

import shutil
from pathlib import Path

from django.conf import settings
from django.db import connection

from inbox.errors import Failure
from inbox.monitoring import vitals
from inbox.phrases import phrase
from standalone.backups import state
from standalone.backups.folder import SEGMENT_BYTES, Folder, Series

DATABASE_BYTES = "SELECT sum(pg_database_size(oid))::bigint FROM pg_database"


class NoRoom(Failure):
    def __init__(self, folder: Path) -> None:
        super().__init__(phrase("The disk of {folder} has too little room", folder=str(folder)))


def shares_the_disk(folder: Folder) -> bool:
    nearest = next(path for path in [folder.path, *folder.path.parents] if path.exists())
    return nearest.stat().st_dev == _database_folder().stat().st_dev


def spare_bytes() -> int:
    """What the database's disk has left before it counts as nearly full. May be negative."""
    space = shutil.disk_usage(_database_folder())
    return space.free - vitals.reserve_of(space.total)


def is_needed_by_the_database(folder: Folder) -> bool:
    return shares_the_disk(folder) and spare_bytes() < 0


def give_way(folder: Folder, current: Series | None) -> None:
    """Remove the oldest copies early, until the database has room. Raises NoRoom at the last."""
    while is_needed_by_the_database(folder):
        spare = folder.spare_copies()
        if not spare:
            raise NoRoom(folder.path)
        shutil.rmtree(spare[0].path)
        folder.prune(state.kept_for(), current)
        state.note_problem(state.Part.COPY, NoRoom(folder.path).cause)


def database_bytes() -> int:
    with connection.cursor() as cursor:
        cursor.execute(DATABASE_BYTES)
        return int(cursor.fetchone()[0])


def explain(folder: Folder, complaint: str) -> Failure:
    """The failure behind a program's complaint about the folder."""
    if folder.path.is_dir() and shutil.disk_usage(folder.path).free < 2 * SEGMENT_BYTES:
        return NoRoom(folder.path)
    return NoRoom(folder.path) if "No space left" in complaint else Failure(complaint)


def _database_folder() -> Path:
    return Path(settings.HOME.path / "postgres")
