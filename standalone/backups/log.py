"""Streaming PostgreSQL's log into a series, with pg_receivewal.

A replication slot, named for the series, has PostgreSQL keep what the series still lacks. No commit
waits for the stream, and the slot keeps only so much: see `servers.POSTGRES_OPTIONS`.
"""

import signal
import subprocess
import tempfile

from django.conf import settings
from django.db import connection
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from standalone import programs
from standalone.backups.folder import (
    PARTIAL,
    SEGMENT_BYTES,
    Folder,
    Point,
    Series,
    position_of,
    segment_number,
)
from standalone.supervisor import tie_to_this_process

SLOTS = "SELECT slot_name, restart_lsn::text FROM pg_replication_slots WHERE wal_status <> 'lost'"
DROP_SLOTS = """
SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots
WHERE slot_name LIKE 'series\\_%%' AND NOT active
"""
RECEIVED = """
SELECT write_lsn::text FROM pg_replication_slots JOIN pg_stat_replication ON pid = active_pid
WHERE slot_name = %s AND write_lsn IS NOT NULL
"""


def point_now() -> Point:
    [(position, time)] = _run("SELECT pg_current_wal_flush_lsn()::text, statement_timestamp()")
    return Point(position_of(position), time)


def continue_or_begin(folder: Folder) -> Series:
    kept_from = {name: position_of(position) for name, position in _run(SLOTS)}
    for series in folder.series():
        if series.path.name in kept_from and _can_go_on(series, kept_from[series.path.name]):
            return series
    let_go()
    series = folder.begin_series()
    _run("SELECT pg_create_physical_replication_slot(%s, true)", series.path.name)
    return series


def let_go() -> None:
    """Have PostgreSQL keep no log for a series that is not streaming. That series then ends."""
    _run(DROP_SLOTS)


def _can_go_on(series: Series, kept_from: int) -> bool:
    """Whether PostgreSQL has the very segment that the series needs next."""
    segments = series.segments()
    if not segments:
        return series.log.is_dir() and not series.copies()
    newest = segments[-1]
    needed = segment_number(newest) + (0 if newest.suffix == PARTIAL else 1)
    now, reached = point_now(), series.reached()
    if reached and reached.position > now.position:  # the home was put back from a snapshot
        return False
    return kept_from // SEGMENT_BYTES <= needed <= now.position // SEGMENT_BYTES


class Stream:
    """One run of pg_receivewal."""

    def __init__(self, series: Series) -> None:
        self.series = series
        for file in series.log.glob(f"*{PARTIAL}"):
            if file.stat().st_size != SEGMENT_BYTES:  # a full disk cut it short, before any use
                file.write_bytes(b"")
        address = conninfo_to_dict(settings.ENV.DATABASE_URL)
        password = str(address.pop("password"))
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (`stop` closes it)
        self._process = subprocess.Popen(
            [
                programs.path_of("pg_receivewal"),
                f"--dbname={make_conninfo('', **address)}",
                f"--directory={series.log}",
                f"--slot={series.path.name}",
                "--status-interval=1",
                "--no-loop",
            ],
            env={"PGPASSWORD": password},
            stdin=subprocess.DEVNULL,
            stderr=self._errors,
            preexec_fn=tie_to_this_process(signal.SIGKILL),
        )

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def has_received(self, point: Point) -> bool:
        rows = _run(RECEIVED, self.series.path.name)
        return any(position_of(position) >= point.position for (position,) in rows)

    def stop(self) -> str:
        """Stop it if it still runs, and return the first thing that it complained of."""
        self._process.terminate()
        try:
            self._process.wait(timeout=2)
        except subprocess.TimeoutExpired:
            self._process.kill()
        with self._errors as errors:
            errors.seek(0)
            return errors.read().decode(errors="replace").strip().partition("\n")[0]


def _run(statement: str, *values: str) -> list[tuple]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)
        return list(cursor.fetchall())
