"""Backing up a single-machine install, and restoring it into an empty home."""

import os
import shutil
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models.functions import Now

from config.home import Home
from inbox.models import Heartbeat
from standalone import postgres_tools, programs
from standalone.errors import CannotStart
from standalone.files import open_private, write_private
from standalone.stack import occupy
from standalone.supervisor import Program, own_command

HEARTBEAT = "backup"


def back_up(file: Path) -> None:
    """Dump the running stack's database. The file appears only once it is complete."""
    server_version = connection.get_database_version()[0]
    pg_dump = postgres_tools.choose_pg_dump(server_version, settings.HOME)
    # The backup carries its own time, so that a restore can say what is missing from it.
    Heartbeat.objects.update_or_create(chore=HEARTBEAT, defaults={"at": Now()})
    draft = file.with_name(f"{file.name}.partial")
    try:
        with open_private(draft) as output:
            pg_dump.run(settings.ENV.DATABASE_URL, "--format=custom", output=output)
            os.fsync(output.fileno())
        draft.replace(file)
    except OSError as error:
        raise CannotStart(f"{file} cannot be written: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


def restore(home: Home, file: Path, secrets_file: Path | None) -> None:
    for needed in (file, secrets_file):
        if needed and not needed.is_file():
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
            stack.choose_servers()
            stack.start_servers()
            options = ("--no-owner", "--no-privileges", "--single-transaction")
            pg_restore = postgres_tools.Tool(programs.path_of("pg_restore"))
            pg_restore.run(stack.chosen["DATABASE_URL"], *options, str(file.absolute()))
            # Not as forks: this process read its settings before the servers were chosen.
            for step in (["migrate", "--verbosity=0"], ["after_restore"]):
                stack.supervisor.run_once(Program(step[0], own_command(*step), stack.environ))
        except BaseException:
            # Half a restore must not be started by mistake, with its notices unpaused.
            stack.supervisor.stop_all()
            shutil.rmtree(database, ignore_errors=True)
            raise
