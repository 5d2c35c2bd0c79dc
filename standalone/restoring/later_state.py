"""The database at the backup folder's last moment, beside one that was restored to an earlier time.

It tells what the restore has lost, and what must not be lost.
"""

import os
from copy import deepcopy
from datetime import datetime, timedelta

from django.db import connections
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


def find_lost(rows: QuerySet, made_at: str, complete_until: datetime) -> QuerySet:
    """Those of the rows that only the later database has. `made_at` names a column."""
    recent = rows.filter(**{f"{made_at}__gt": complete_until - LONGEST_TRANSACTION})
    kept = list(recent.values_list("pk", flat=True))
    return recent.using(LATER).exclude(pk__in=kept).order_by("pk")
