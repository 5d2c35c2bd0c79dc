"""The ledger's SQL. The first line above each statement says what it does."""

import json
from dataclasses import fields
from datetime import timedelta

from inbox.ledger.claims import Claim
from inbox.models.message import NOT_WAITING
from inbox.phrases import recipes_of

AT_ONCE = timedelta()
BATCH = 2000  # the most rows or subjects that one statement of the sweep takes on
CLAIM_COLUMNS = ", ".join(field.name for field in fields(Claim))

# Holds the subject's lock until the transaction ends.
# Ids are not given out in commit order, so whatever adds or finishes a row takes this first.
# It must be a statement of its own: inside the next one, it would come after the snapshot.
LOCK = "SELECT pg_advisory_xact_lock(hashtextextended(%(subject)s, 0))"

# Takes several subjects' locks, in the list's order.
LOCK_ALL = """
SELECT count(pg_advisory_xact_lock(hashtextextended(subject, 0)))
FROM json_array_elements_text(%(subjects)s) AS subject
"""

# Takes the subjects' locks that nobody holds, and gives those subjects.
LOCK_FREE = """
SELECT subject FROM json_array_elements_text(%(subjects)s) AS subject
WHERE pg_try_advisory_xact_lock(hashtextextended(subject, 0))
"""

_CURRENT = "topic = %(topic)s AND subject = %(subject)s AND due_at IS NOT NULL"
# Said by exclusion, as the ledger's own indexes say it. Naming RECEIVED and FAILED would let a
# plan that is made on a small table use the screens' index by status, and walk every waiting row.
_WAITING = "status NOT IN ({})".format(", ".join(f"'{status}'" for status in NOT_WAITING))
_HELD = f"{_WAITING} AND due_at IS NULL"

# The id of the subject's oldest held row.
# BETWEEN pins the plan to the index of held rows. With `=`, a subject that holds many rows tempts
# the planner to walk the primary key through every finished one.
_FIRST_HELD = f"""(
    SELECT id FROM inbox_message
    WHERE topic = %(topic)s AND subject BETWEEN %(subject)s AND %(subject)s AND {_HELD}
    ORDER BY subject, id LIMIT 1
)"""
_NONE_IS_OPEN = f"(SELECT id FROM inbox_message WHERE {_CURRENT}) IS NULL AND {_FIRST_HELD} IS NULL"

_GIVEN = ("subject", "payload", "reading", "reference", "owner_key", "sender_key", "trace_context")
_COLUMNS = f"box, topic, {', '.join(_GIVEN)}, due_at"
_INSERT = f"INSERT INTO inbox_message ({_COLUMNS})"

REPLACE_OLD_KEY = """
ON CONFLICT (digest) DO UPDATE
SET (body_digest, owner_key, message_id, created_at)
  = (excluded.body_digest, excluded.owner_key, excluded.message_id, excluded.created_at)
"""

# Stores a row: current if its subject has no open row, else held.
ADD = f"""
{_INSERT}
VALUES (
    %(box)s, %(topic)s, {", ".join(f"%({name})s" for name in _GIVEN)},
    CASE WHEN {_NONE_IS_OPEN} THEN statement_timestamp() END
)
RETURNING id, due_at IS NOT NULL
"""

# Stores a row as ADD does, with its idempotency key, unless the key has come within the window.
# Gives the key's message and body, whether the row is new, and whether it is current.
ADD_ONCE = f"""
WITH known AS (
    SELECT message_id, body_digest FROM inbox_idempotencykey
    WHERE digest = %(digest)s AND statement_timestamp() - created_at < %(window)s
), added AS (
    {_INSERT}
    SELECT %(box)s, %(topic)s::text, %(subject)s::text, %(payload)s, %(reading)s,
           %(reference)s, %(owner_key)s::text, %(sender_key)s, %(trace_context)s,
           CASE WHEN {_NONE_IS_OPEN} THEN statement_timestamp() END
    WHERE NOT EXISTS (SELECT FROM known)
    RETURNING id, due_at
), remembered AS (
    INSERT INTO inbox_idempotencykey (digest, body_digest, owner_key, message_id, created_at)
    SELECT %(digest)s, %(body_digest)s::text, %(owner_key)s, id, statement_timestamp() FROM added
    {REPLACE_OLD_KEY}
)
SELECT message_id, body_digest, false, false FROM known
UNION ALL SELECT id, %(body_digest)s, true, due_at IS NOT NULL FROM added
"""

# Stores rows of one topic in their order, from an array for each column.
# Only the first row of each subject can be current, and those rows fall due in their order.
# No two rows have the same time of receipt, so that a handler can tell which is the newer.
ADD_ALL = f"""
INSERT INTO inbox_message ({_COLUMNS}, received_at)
SELECT %(box)s::text, %(topic)s::text, {", ".join(_GIVEN)},
       CASE WHEN row_number() OVER (PARTITION BY subject ORDER BY ordinality) = 1
             AND {_NONE_IS_OPEN.replace("%(subject)s", "new.subject")}
            THEN statement_timestamp() + ordinality * interval '1 microsecond' END,
       statement_timestamp() + ordinality * interval '1 microsecond'
FROM unnest(
    %(subject)s::text[], %(payload)s::bytea[], %(reading)s::bytea[], %(reference)s::bytea[],
    %(owner_key)s::text[], %(sender_key)s::text[], %(trace_context)s::text[]
) WITH ORDINALITY AS new ({", ".join(_GIVEN)})
ORDER BY ordinality
RETURNING id, due_at IS NOT NULL
"""

# Gives a worker the topic's longest-due row for one lease, unless the topic is paused.
CLAIM = f"""
UPDATE inbox_message
SET status = 'PROCESSING', claim_token = gen_random_uuid(), parked_for = '', parked_target = '',
    claimed_at = statement_timestamp(), lease_until = statement_timestamp() + %(lease)s
WHERE id = (
    SELECT id FROM inbox_message
    WHERE topic = %(topic)s AND {_WAITING} AND due_at <= statement_timestamp()
      AND NOT EXISTS (SELECT FROM inbox_pause WHERE topic = %(topic)s)
    ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
)
RETURNING {CLAIM_COLUMNS}
"""

# Ends a claim that still holds: sets the row's next state, and adds the attempt to its history.
# The worker may end a claim only within its lease, and the sweep only after it.
END = """
WITH ended AS (
    UPDATE inbox_message
    SET status = %(status)s, claim_token = NULL, lease_until = NULL,
        due_at = statement_timestamp() + %(wait)s::interval,
        finished_at = CASE WHEN %(wait)s::interval IS NULL THEN statement_timestamp() END,
        attempts = attempts + %(uses_attempt)s::boolean::int,
        lost_leases = lost_leases + %(lease_lost)s::boolean::int,
        outage_since = %(outage_since)s, cause = %(cause)s::text, remedy = %(remedy)s,
        reason = %(reason)s, parked_for = %(parked_for)s, parked_target = %(parked_target)s,
        phrases = %(phrases)s
    WHERE id = %(id)s AND claim_token = %(token)s
      AND (lease_until <= clock_timestamp()) = %(lease_lost)s
    RETURNING id, claimed_at, giving_up
), history AS (
    INSERT INTO inbox_attempt
        (message_id, started_at, ended_at, outcome, cause, detail, quoted, calls, phrases)
    SELECT id, claimed_at, statement_timestamp(),
           %(outcome)s::text, %(cause)s, %(detail)s, %(quoted)s, %(calls)s, %(history_phrases)s
    FROM ended WHERE %(outcome)s::text IS NOT NULL
)
SELECT giving_up FROM ended
"""

# Makes DEAD an open row that an operator gave up on, unless a worker still holds it.
GIVE_UP = f"""
WITH ended AS (
    UPDATE inbox_message
    SET status = 'DEAD', claim_token = NULL, lease_until = NULL, due_at = NULL,
        finished_at = statement_timestamp(), outage_since = NULL, cause = %(cause)s::text,
        remedy = '', reason = %(reason)s, parked_for = '', parked_target = '', phrases = %(phrases)s
    WHERE id = %(id)s
      AND ({_WAITING} OR lease_until <= clock_timestamp())
    RETURNING {CLAIM_COLUMNS}
), history AS (
    INSERT INTO inbox_attempt (message_id, started_at, ended_at, outcome, cause, detail, calls)
    SELECT id, statement_timestamp(), statement_timestamp(), 'GIVEN_UP', '', '', '[]' FROM ended
)
SELECT * FROM ended
"""

# Holds the current row back if an earlier one waits behind it, as happens after a requeue.
DEMOTE = f"""
UPDATE inbox_message SET due_at = NULL, parked_for = '', parked_target = ''
WHERE {_CURRENT} AND status <> 'PROCESSING' AND id > {_FIRST_HELD}
"""

# Makes the oldest held row current, if the subject has no current row.
PROMOTE = f"""
UPDATE inbox_message SET due_at = statement_timestamp() + %(delay)s
WHERE id = {_FIRST_HELD} AND NOT EXISTS (SELECT FROM inbox_message WHERE {_CURRENT})
"""

# Finds a batch of the claims whose lease has run out.
EXPIRED_CLAIMS = f"""
SELECT {CLAIM_COLUMNS} FROM inbox_message
WHERE status = 'PROCESSING' AND lease_until <= statement_timestamp() LIMIT {BATCH}
"""

# Lists a batch of the subjects that hold rows, and whether each lacks a current row.
# It skips from subject to subject, so that 100,000 rows held behind one cost one step.
HOLDING_SUBJECTS = f"""
WITH RECURSIVE holding (topic, subject, step) AS (
    SELECT %(after_topic)s::text, %(after_subject)s::text COLLATE "C", 0
    UNION ALL
    SELECT following.*, step + 1 FROM holding, LATERAL (
        SELECT topic, subject FROM inbox_message
        WHERE {_HELD} AND (topic, subject) > (holding.topic, holding.subject)
        ORDER BY topic, subject LIMIT 1
    ) AS following
    WHERE step < %(batch)s
)
SELECT topic, subject, (
    SELECT id FROM inbox_message
    WHERE topic = holding.topic AND subject = holding.subject AND due_at IS NOT NULL
) IS NULL
FROM holding WHERE step > 0
"""

# Makes due a batch of the rows that are parked for a service, or for one of its targets.
# Rows of a target that failed lately go last, or they would reopen the breaker on the others.
UNPARK = """
UPDATE inbox_message
SET parked_for = '', parked_target = '', due_at = statement_timestamp()
    - coalesce(array_position(%(worst_first)s::text[], parked_target), 1000) * interval '1 ms'
WHERE id = ANY(ARRAY(
    SELECT id FROM inbox_message WHERE parked_for = %(service)s AND parked_for <> ''
      AND %(target)s IN ('', parked_target)
      AND (parked_target = ANY(%(worst_first)s::text[])) = %(of_suspects)s
    LIMIT %(batch)s FOR UPDATE SKIP LOCKED
))
RETURNING topic
"""


def phrases_of(**columns: object) -> str | None:
    """The value of a `phrases` column."""
    recipes = recipes_of(**columns)
    return json.dumps(recipes) if recipes else None
