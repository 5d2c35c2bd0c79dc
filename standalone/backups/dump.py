"""A backup of one moment, in one file."""

import os
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models.functions import Now

from inbox.models import Heartbeat
from standalone import postgres_tools
from standalone.errors import CannotStart
from standalone.files import open_private

HEARTBEAT = "backup"


def write(file: Path) -> None:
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
