"""Making a copy of the whole database, and proving that it can be restored."""

import shutil
import signal
from pathlib import Path

from django.conf import settings

from inbox.crypto import cipher
from inbox.errors import Failure
from inbox.phrases import phrase
from standalone import postgres_tools, programs
from standalone.backups import recovery, room
from standalone.backups.folder import SEGMENT_BYTES, Folder, Series
from standalone.errors import CannotStart
from standalone.supervisor import Supervisor, tie_to_this_process

DAMAGED_LOG = phrase("The log of changes is damaged")
COPY_OPTIONS = (
    "--format=tar",
    "--compress=client-gzip:1",
    "--wal-method=none",  # the series has the log
    "--checkpoint=fast",
)


def make(folder: Folder, series: Series) -> None:
    remove_leftovers(folder)
    if room.shares_the_disk(folder) and room.spare_bytes() < room.database_bytes():
        raise room.NoRoom(folder.path)
    tied = {"preexec_fn": tie_to_this_process(signal.SIGKILL)}
    pg_basebackup = postgres_tools.Tool(programs.path_of("pg_basebackup"), spawn_options=tied)
    try:
        pg_basebackup.run(settings.ENV.DATABASE_URL, f"--pgdata={series.draft}", *COPY_OPTIONS)
        series.keep_draft()
    except CannotStart as error:
        raise room.explain(folder, str(error).partition("\n")[0]) from None
    finally:
        shutil.rmtree(series.draft, ignore_errors=True)


def check(series: Series) -> None:
    """Restore the newest copy to the last moment, and open its keys with ours."""
    copy = series.copies()[-1]
    segments = len(series.segments_needed_by(copy))
    if room.spare_bytes() < room.database_bytes() + segments * SEGMENT_BYTES:
        raise room.NoRoom(settings.HOME.path)
    try:
        with recovery.recover(series, copy, _scratch_folder(), Supervisor(0)) as recovered:
            if recovered.is_cut_short:
                raise recovery.Damaged(DAMAGED_LOG)
            for (sealed,) in recovered.database.execute("SELECT hash_key FROM inbox_keyinuse"):
                cipher.unseal(sealed)
    except recovery.Damaged as damage:
        copy.record_check(has_passed=False)
        raise Failure(damage.args[0]) from None
    finally:
        shutil.rmtree(_scratch_folder(), ignore_errors=True)
    copy.record_check(has_passed=True)


def remove_leftovers(folder: Folder) -> None:
    """Remove what a copy or a check left when it was killed."""
    for path in [_scratch_folder(), *(series.draft for series in folder.series())]:
        shutil.rmtree(path, ignore_errors=True)


def _scratch_folder() -> Path:
    """In the home, since PostgreSQL cannot run on every disk that can hold backups."""
    return Path(settings.HOME.path / "backup-check")
