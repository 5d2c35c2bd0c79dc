"""A small disk in memory, which the drill can fill without harm to the machine."""

import errno
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from testbed.stack import Stack
from testbed.waiting import eventually

SIZE = 400 * 2**20


@contextmanager
def mounted_if_allowed(folder: Path) -> Iterator[None]:
    """Mount a small disk on the folder. Without root, the folder stays as it is."""
    mount = ["mount", "-t", "tmpfs", "-o", f"size={SIZE},mode=700", "tmpfs", str(folder)]
    is_mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


@contextmanager
def filled(folder: Path, leaving: int = 0) -> Iterator[None]:
    assert folder.is_mount(), "only a disk of the drill's own may be filled"
    ballast = folder / "ballast"
    try:
        with ballast.open("wb") as file:
            eventually(lambda: _has_grown(file.fileno(), folder, leaving), "the disk to fill")
        yield
    finally:
        ballast.unlink()


def make_postgres_run_out(stack: Stack) -> None:
    """Write until PostgreSQL stops. On a full disk it first uses up the log files that it has."""

    def has_stopped() -> bool:
        try:
            stack.sql("SELECT pg_logical_emit_message(true, 'drill', ''), pg_switch_wal()")
        except psycopg.OperationalError:
            return True
        return False

    eventually(has_stopped, "PostgreSQL to run out of room")


def _has_grown(file: int, folder: Path, leaving: int) -> bool:
    """Grow the file until `leaving` bytes are free. Return False if the install took some first."""
    missing = shutil.disk_usage(folder).free - leaving
    try:
        if missing > 0:
            os.posix_fallocate(file, os.fstat(file).st_size, missing)
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        return False
    return True
