"""Restoring into an empty home, from a backup folder or from a dump."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from psycopg import sql

from config.home import Home
from standalone import postgres_tools, programs, servers
from standalone.backups import recovery
from standalone.backups.folder import Copy, Folder, Series
from standalone.backups.place import find_folder_of_lost_home
from standalone.errors import CannotStart
from standalone.files import write_private
from standalone.restoring import later_state
from standalone.restoring.report import format_moment
from standalone.stack import Stack, occupy
from standalone.supervisor import Program, Supervisor, own_command

SHUTDOWN_SECONDS = 600


def restore(home: Home, source: Path, secrets_file: Path | None, until: datetime | None) -> None:
    if not source.exists():
        raise CannotStart(f"There is no file or folder {source}.")
    if secrets_file and not secrets_file.is_file():
        raise CannotStart(f"There is no file {secrets_file}.")
    if until and not source.is_dir():
        raise CannotStart("A dump holds one moment only. For --until, give the backup folder.")
    # Half a restore must never be started, so the database moves into its place last.
    workplace = home.path / "restoring"
    with occupy(home) as stack:
        _require_an_empty_home_and_keys(stack, secrets_file)
        shutil.rmtree(workplace, ignore_errors=True)
        workplace.mkdir(mode=0o700)
        try:
            _restore_in(workplace, stack, source.absolute(), until)
            stack.supervisor.stop_all()
            shutil.rmtree(home.path / "postgres", ignore_errors=True)
            (workplace / "postgres").rename(home.path / "postgres")
        finally:
            stack.supervisor.stop_all()
            shutil.rmtree(workplace, ignore_errors=True)
        return
    raise CannotStart("The restore was stopped, and nothing was restored.")


def _require_an_empty_home_and_keys(stack: Stack, secrets_file: Path | None) -> None:
    home = stack.home
    if (home.path / "postgres" / "data").exists():
        raise CannotStart(f"{home.path} holds a database. Restore into an empty home.")
    if stack.settings.DATABASE_URL:
        raise CannotStart("Unset DATABASE_URL, or restore that server with its own tools.")
    if secrets_file:
        write_private(home.secrets_file, secrets_file.read_text())
    if not stack.settings.ENCRYPTION_KEYS:
        raise CannotStart(
            "A backup is unreadable without its keys. Give the old home's secrets.env with "
            "--secrets, or set ENCRYPTION_KEYS."
        )


def _restore_in(workplace: Path, stack: Stack, source: Path, until: datetime | None) -> None:
    if not stack.settings.REDIS_URL:
        stack.chosen["REDIS_URL"] = servers.start_redis(stack.supervisor, workplace)
    is_dump = not source.is_dir()
    if is_dump:
        folder = find_folder_of_lost_home(stack.home, stack.settings)
        url = servers.start_postgres(stack.supervisor, workplace)
        options = ("--no-owner", "--no-privileges", "--single-transaction")
        postgres_tools.Tool(programs.path_of("pg_restore")).run(url, *options, str(source))
    else:
        folder = Folder(source)
        _recover(folder, workplace, stack.supervisor, until)
        url = servers.start_postgres(stack.supervisor, workplace)
    _run_step(stack, url, "migrate", "--verbosity=0")
    has_later_state = bool(until or (is_dump and folder.copies()))
    with _later_database(folder, workplace / "later", stack, has_later_state) as later_url:
        stack.chosen[later_state.URL_VARIABLE] = later_url
        _run_step(stack, url, "after_restore")


def _run_step(stack: Stack, url: str, *command: str) -> None:
    """Not as a fork: this process read its settings before the servers were chosen."""
    environ = stack.environ | {"DATABASE_URL": url}
    stack.supervisor.run_once(Program(command[0], own_command(*command), environ))


@contextmanager
def _later_database(folder: Folder, place: Path, stack: Stack, is_wanted: bool) -> Iterator[str]:
    """Run the database as it was at the folder's last moment. Its URL is blank if there is none."""
    server, url = Supervisor(SHUTDOWN_SECONDS), ""
    try:
        if is_wanted:
            try:
                _recover(folder, place, stack.supervisor, until=None)
                started = servers.start_postgres(server, place)
                _run_step(stack, started, "migrate", "--verbosity=0")
                url = started
            except CannotStart as error:
                _warn(f"What {folder.path} has of the time after the backup is unreadable. {error}")
        yield url
    finally:
        server.stop_all()


def _recover(folder: Folder, place: Path, supervisor: Supervisor, until: datetime | None) -> None:
    """Make `place` the home of the database, from the newest copy that works."""
    for series, copy in _list_candidates(folder, until):
        try:
            with recovery.recover(series, copy, place / "postgres", supervisor, until) as recovered:
                password = secrets.token_hex(24)
                write_private(place / "postgres" / "password", password)
                recovered.database.execute(
                    sql.SQL("ALTER ROLE CURRENT_USER PASSWORD {}").format(password)
                )
        except recovery.Damaged as damage:
            _warn(f"The copy {copy.path} cannot be restored: {damage}")
            continue
        last_moment = max(each.last_moment() for each in folder.series())
        is_left_behind = until is None and series.last_moment() < last_moment
        if recovered.is_cut_short or is_left_behind:
            _warn(
                f"The folder is damaged or incomplete. It was written to until "
                f"{format_moment(last_moment)}, but can be read only up to "
                f"{format_moment(recovered.last_change_at)}."
            )
        return
    raise CannotStart(f"No copy in {folder.path} can be restored.")


def _list_candidates(folder: Folder, until: datetime | None) -> list[tuple[Series, Copy]]:
    """The copies from which `until` can be reached, the best first."""
    copies = folder.copies()
    if not copies:
        raise CannotStart(f"{folder.path} holds no backup, or this user may not read it.")
    if until and until < copies[0].ended_at:
        raise CannotStart(f"The backups go back only to {format_moment(copies[0].ended_at)}.")
    return [
        (series, copy)
        for series in sorted(folder.series(), key=Series.last_moment, reverse=True)
        for copy in reversed(series.copies())
        if until is None or copy.ended_at <= until
    ]


def _warn(sentence: str) -> None:
    print(f"WARNING: {sentence}", flush=True)
