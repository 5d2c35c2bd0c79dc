"""Making a database of a copy and the log after it. A restore and the daily check share this."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psycopg

from standalone import programs, servers
from standalone.backups.folder import (
    PARTIAL,
    SEGMENT_BYTES,
    Copy,
    Series,
    position_of,
)
from standalone.supervisor import Supervisor, tie_to_this_process

OPTIONS = servers.POSTGRES_OPTIONS | {
    "listen_addresses": "",
    "hot_standby": "off",  # so that it takes a connection only once it has recovered
    "restore_command": "exit 1",  # it then reads the log from its own folder
    "recovery_target_timeline": "current",
    "recovery_target_action": "promote",
}
TARGET_NOT_REACHED = "recovery ended before configured recovery target was reached"
REPLAYED = "SELECT pg_last_wal_replay_lsn()::text, pg_last_xact_replay_timestamp()"


class Damaged(Exception):
    """The copy or its log cannot be used. The argument is what a program said of it."""


class Recovered(NamedTuple):
    database: psycopg.Connection
    last_change_at: datetime
    is_cut_short: bool  # the log could not be read as far as it once went


@contextmanager
def recover(
    series: Series, copy: Copy, folder: Path, supervisor: Supervisor, until: datetime | None = None
) -> Iterator[Recovered]:
    """Recover into `folder`/data, and run that database for the length of the block."""
    reached = series.reached()  # read first, since the log may be growing
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700, parents=True)
    _unpack(copy, folder / "data")
    _copy_log(series, copy, folder / "data" / "pg_wal")
    (folder / "data" / "recovery.signal").touch()
    # Only the folder's owner can reach the socket in it, and the old password may be lost.
    (folder / "recovery_hba.conf").write_text("local all all trust\n")
    with _replay(folder, until, supervisor) as (database, has_stopped_early):
        position, last_change_at = database.execute(REPLAYED).fetchall()[0]
        is_behind = bool(reached and position_of(position) < _last_whole_page(reached.position))
        yield Recovered(
            database, last_change_at or copy.ended_at, is_behind and not has_stopped_early
        )
    for leftover in ("recovery_hba.conf", "recovery.log"):
        (folder / leftover).unlink()


def _last_whole_page(position: int) -> int:
    """A position may lie inside a long record that was not yet written to its end."""
    return position - 2**20 if position % 8192 == 0 else position


def _unpack(copy: Copy, data: Path) -> None:
    data.mkdir(mode=0o700)
    _run("tar", "--extract", "--no-same-owner", f"--file={copy.archive}", f"--directory={data}")
    verify = programs.path_of("pg_verifybackup")
    _run(verify, "--no-parse-wal", "--exit-on-error", f"--manifest-path={copy.manifest}", str(data))


def _run(*command: str) -> None:
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if run.returncode:
        raise Damaged(run.stderr.strip().partition("\n")[0])


def _copy_log(series: Series, copy: Copy, target: Path) -> None:
    for history in series.log.glob("*.history"):
        shutil.copy(history, target)
    for file in series.segments_needed_by(copy):
        whole = file.with_name(file.name.removesuffix(PARTIAL))
        try:
            shutil.copyfile(file, target / whole.name)
        except FileNotFoundError:  # it has been filled and renamed meanwhile
            shutil.copyfile(whole, target / whole.name)
        os.truncate(target / whole.name, SEGMENT_BYTES)  # PostgreSQL stops at a short file


@contextmanager
def _replay(
    folder: Path, until: datetime | None, supervisor: Supervisor
) -> Iterator[tuple[psycopg.Connection, bool]]:
    """Yield a connection, and whether the replay stopped at `until` before the log's end."""
    try:
        server, database = _start(folder, until, supervisor)
    except Damaged:
        if TARGET_NOT_REACHED not in (folder / "recovery.log").read_text(errors="replace"):
            raise
        until = None
        server, database = _start(folder, until, supervisor)
    try:
        with database:
            yield database, until is not None
    finally:
        _stop(server)


def _start(
    folder: Path, until: datetime | None, supervisor: Supervisor
) -> tuple[subprocess.Popen[bytes], psycopg.Connection]:
    access_path, spawn_options = servers.grant_access(folder)
    # A socket's path must be short, so both sides reach the folder through an open handle.
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    socket_folder = f"/proc/self/fd/{handle}"
    spawn_options["pass_fds"] = [handle, *spawn_options.get("pass_fds", [])]
    options = OPTIONS | {
        "unix_socket_directories": socket_folder,
        "hba_file": f"{access_path}/recovery_hba.conf",
        "recovery_target_time": until.isoformat(sep=" ") if until else "",
    }
    with (folder / "recovery.log").open("wb") as log:
        server = subprocess.Popen(
            [programs.path_of("postgres"), "-D", f"{access_path}/data"]
            + [f"--{name}={value}" for name, value in options.items()],
            env={},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            preexec_fn=tie_to_this_process(signal.SIGQUIT),
            **spawn_options,
        )
    connect = partial(psycopg.connect, host=socket_folder, port=5432, user=servers.USER)
    try:
        while server.poll() is None:
            supervisor.stop_if_asked()
            with suppress(psycopg.OperationalError):
                connect(dbname="postgres").close()
                break
            time.sleep(0.1)
        with suppress(psycopg.OperationalError):
            return server, connect(dbname=servers.DATABASE, autocommit=True)
    except BaseException:
        _stop(server)
        raise
    _stop(server)
    lines = (folder / "recovery.log").read_text(errors="replace").splitlines()
    faults = (
        line for line in lines if "system is" not in line and ("FATAL" in line or "PANIC" in line)
    )
    raise Damaged(next(faults, "PostgreSQL did not start.").rpartition("] ")[2])


def _stop(server: subprocess.Popen[bytes]) -> None:
    server.send_signal(signal.SIGINT)
    server.wait()
