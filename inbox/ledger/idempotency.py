"""The senders' keys, by which a retry is known, and the locks under which they are looked up."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from inbox.ledger.prepared import run
from inbox.ledger.statements import LOCK_ALL, REPLACE_OLD_KEY

# Finds the keys that have come within the window.
# The age is written so that no plan can take the index of dates for the primary key.
FIND = """
SELECT digest, body_digest, owner_key, message_id FROM inbox_idempotencykey
WHERE digest = ANY(ARRAY(SELECT json_array_elements_text(%(digests)s)))
  AND statement_timestamp() - created_at < %(window)s
"""

# Stores keys. A stored key that is older than the window is replaced.
REMEMBER = f"""
INSERT INTO inbox_idempotencykey (digest, body_digest, owner_key, message_id, created_at)
SELECT digest, body_digest, owner_key, message_id, statement_timestamp()
FROM json_populate_recordset(NULL::inbox_idempotencykey, %(keys)s)
{REPLACE_OLD_KEY}
"""


class Key(NamedTuple):
    digest: str
    body_digest: str
    owner_key: str
    message_id: int | None = None


def find(digests: Sequence[str], window: timedelta, locking: Sequence[str] = ()) -> dict[str, Key]:
    """Take the locks in the order given, and in the same round trip find stored keys by digest."""
    _, rows = run(
        LOCK_ALL, FIND, subjects=json.dumps(locking), digests=json.dumps(digests), window=window
    )
    return {row[0]: Key(*row) for row in rows}


def remember(keys: Sequence[Key]) -> None:
    if keys:
        run(REMEMBER, keys=json.dumps([key._asdict() for key in keys]))
