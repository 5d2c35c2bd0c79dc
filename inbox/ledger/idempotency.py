"""The senders' keys, by which a retry is known, and the locks under which they are looked up."""

import json
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from inbox.ledger.prepared import run
from inbox.ledger.statements import LOCK_ALL, OVER_AN_OLD_KEY

# Finds those of the keys that have come within the window.
# The age is written so that no plan can take the index of dates for the primary key.
KNOWN = """
SELECT digest, body_digest, owner_key, message_id FROM inbox_idempotencykey
WHERE digest = ANY(ARRAY(SELECT json_array_elements_text(%(digests)s)))
  AND statement_timestamp() - created_at < %(window)s
"""

# Stores keys, over any that is older than the window.
REMEMBER = f"""
INSERT INTO inbox_idempotencykey (digest, body_digest, owner_key, message_id, created_at)
SELECT digest, body_digest, owner_key, message_id, statement_timestamp()
FROM json_populate_recordset(NULL::inbox_idempotencykey, %(keys)s)
{OVER_AN_OLD_KEY}
"""


class Key(NamedTuple):
    digest: str
    body_digest: str
    owner_key: str
    message_id: int | None = None


def known(digests: Sequence[str], window: timedelta, locking: Sequence[str] = ()) -> dict[str, Key]:
    """By digest. The locks are taken first, in the order given, and in the same round trip."""
    _, rows = run(
        LOCK_ALL, KNOWN, subjects=json.dumps(locking), digests=json.dumps(digests), window=window
    )
    return {row[0]: Key(*row) for row in rows}


def remember(keys: Sequence[Key]) -> None:
    if keys:
        run(REMEMBER, keys=json.dumps([key._asdict() for key in keys]))
