"""The database at the backup folder's last moment, beside one that was restored to an earlier time.

It tells what the restore has lost, and what must not be lost.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import datetime, timedelta

from django.db import ProgrammingError, connections, transaction
from django.db.models import QuerySet
from psycopg.conninfo import conninfo_to_dict

from inbox.keys import keyring
from inbox.models import KeyInUse

URL_VARIABLE = "SURVEY_INBOX_LATER_DATABASE"  # by which `restore` tells `after_restore`
LATER = "later"
LONGEST_TRANSACTION = timedelta(hours=1)  # a row may be dated before a backup that lacks it


def connect() -> bool:
    """Return False unless `restore` runs a later database of this very install."""
    url = os.environ.get(URL_VARIABLE)
    if not url:
        return False
    address = conninfo_to_dict(url)
    own = deepcopy(connections.settings["default"])
    connections.settings[LATER] = own | {"PORT": address["port"], "PASSWORD": address["password"]}
    return all(bytes(row.hash_key) == keyring.hash_key() for row in KeyInUse.objects.using(LATER))


@contextmanager
def as_far_as_readable(what: str, obstacles: list[str]) -> Iterator[None]:
    """One transaction. A dropped table may be the reason for the restore, and stops no other."""
    try:
        with transaction.atomic():
            yield
    except ProgrammingError as error:
        cause = str(error).splitlines()[0]
        obstacles.append(f"The later {what} cannot be read ({cause}). Staff must look for them.")


def find_lost(rows: QuerySet, made_at: str, complete_until: datetime) -> QuerySet:
    """Those of the rows that only the later database has. `made_at` names a column."""
    recent = rows.filter(**{f"{made_at}__gt": complete_until - LONGEST_TRANSACTION})
    kept = list(recent.values_list("pk", flat=True))
    return recent.using(LATER).exclude(pk__in=kept).order_by("pk")
