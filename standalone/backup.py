"""Backing up a single-machine install, and restoring it into an empty home."""

import os
import shutil
import subprocess
from pathlib import Path

from django.conf import settings
from django.db.models.functions import Now
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from config.home import Home
from inbox.models import Heartbeat
from standalone import programs
from standalone.errors import CannotStart
from standalone.files import open_private, write_private
from standalone.stack import occupy

HEARTBEAT = "backup"


def back_up(file: Path) -> None:
    """While the stack runs. The file appears only once it is whole."""
    # The backup carries its own time, so that a restore can say what is missing from it.
    Heartbeat.objects.update_or_create(chore=HEARTBEAT, defaults={"at": Now()})
    draft = file.with_name(f"{file.name}.partial")
    try:
        open_private(draft).close()
        _run("pg_dump", settings.ENV.DATABASE_URL, "--format=custom", f"--file={draft}")
        draft.replace(file)
    except OSError as error:
        raise CannotStart(f"{file} cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def restore(home: Home, file: Path, secrets_file: Path | None) -> None:
    for needed in filter(None, (file, secrets_file)):
        if not needed.is_file():
            raise CannotStart(f"There is no file {needed}.")
    database = home.path / "postgres"
    with occupy(home) as stack:
        if database.exists():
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
        try:
            stack.start_servers()
            options = ("--no-owner", "--no-privileges", "--single-transaction")
            _run("pg_restore", stack.added["DATABASE_URL"], *options, str(file.absolute()))
            stack.run("migrate", "--verbosity=0")
            stack.run("after_restore")
        except BaseException:
            # Half a restore must not be started by mistake, with its notices unpaused.
            stack.supervisor.stop_all()
            shutil.rmtree(database, ignore_errors=True)
            raise


def _run(program: str, url: str, *arguments: str) -> None:
    """The password goes by the environment: a command line is open to every local user."""
    address = conninfo_to_dict(url)
    password = str(address.pop("password", ""))
    run = subprocess.run(
        [programs.path_of(program), f"--dbname={make_conninfo('', **address)}", *arguments],
        env={**os.environ, "PGPASSWORD": password},
        capture_output=True,
        text=True,
    )
    if run.returncode:
        raise CannotStart(run.stderr.strip())
