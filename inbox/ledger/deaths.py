"""Making a row DEAD, which no topic can block. The caller holds the subject's lock."""

import logging

from django.db import transaction

from inbox import topics
from inbox.crypto.fields import Sealed
from inbox.errors import DATABASE_AWAY
from inbox.ledger import statements as sql
from inbox.ledger import wakeups
from inbox.ledger.claims import Claim
from inbox.ledger.prepared import run
from inbox.models import Message
from inbox.phrases import coded, for_hospital, phrase, phrase_in, recipes_of

logger = logging.getLogger(__name__)

GIVEN_UP = coded("given_up", "An operator gave up on it")()
GIVEN_UP_REASON = phrase("An operator gave up on the message.")
UNANNOUNCED = coded("unannounced", "{cause}, and a fault kept that from being reported")


def announce(claim: Claim, reason: str) -> None:
    """Call the topic's `on_dead`. If that fails, the row stays DEAD unless the database is away."""
    on_dead = topics.named(claim.topic).on_dead
    if on_dead is None:
        return
    try:
        with transaction.atomic():
            on_dead(claim.envelope(with_payload=False), reason)
    except DATABASE_AWAY:
        raise
    except Exception:
        logger.exception("Message %s is DEAD, but its topic could not report that", claim.id)
        row = Message.objects.filter(id=claim.id)
        cause = UNANNOUNCED(cause=phrase_in(row.only("cause", "phrases").get(), "cause"))
        row.update(cause=cause, phrases=recipes_of(cause=cause))


def end_given_up(topic: str, subject: str, message_id: int) -> None:
    ended, _ = run(
        sql.GIVE_UP,
        sql.PROMOTE,
        id=message_id,
        topic=topic,
        subject=subject,
        cause=GIVEN_UP,
        phrases=sql.phrases_of(cause=GIVEN_UP),
        reason=Sealed.seal(for_hospital(GIVEN_UP_REASON)),
        delay=sql.AT_ONCE,
    )
    for row in ended:
        announce(Claim(*row), GIVEN_UP_REASON)
        wakeups.wake_on_commit(topic)
