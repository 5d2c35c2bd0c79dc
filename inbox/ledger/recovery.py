"""The rows that go no further without the sweep, a batch at a time."""

from collections.abc import Sequence

from inbox.ledger import statements as sql
from inbox.ledger import wakeups
from inbox.ledger.claims import Claim
from inbox.ledger.prepared import run

_START = ("", "")
_looked_up_to = _START


def expired_claims() -> list[Claim]:
    [rows] = run(sql.EXPIRED_CLAIMS)
    return [Claim(*row) for row in rows]


def stranded_subjects() -> list[tuple[str, str]]:
    """Find subjects with held rows but no current row. Each call goes on where the last ended."""
    global _looked_up_to
    topic, subject = _looked_up_to
    [rows] = run(sql.HOLDING_SUBJECTS, after_topic=topic, after_subject=subject, batch=sql.BATCH)
    _looked_up_to = rows[-1][:2] if len(rows) == sql.BATCH else _START
    return [(topic, subject) for topic, subject, is_stranded in rows if is_stranded]


def unpark(service: str, suspects: Sequence[str], only_target: str = "") -> None:
    """Make due a batch of a service's parked rows. `suspects` ends with the last target to fail."""
    params = {"service": service, "target": only_target, "worst_first": list(reversed(suspects))}
    [healthy] = run(sql.UNPARK, **params, of_suspects=False, batch=sql.BATCH)
    [suspected] = run(sql.UNPARK, **params, of_suspects=True, batch=sql.BATCH - len(healthy))
    for (topic,) in {*healthy, *suspected}:
        wakeups.wake_on_commit(topic)
