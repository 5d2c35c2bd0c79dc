"""What every restored database needs before it starts, whichever tools restored it."""

import logging
from contextlib import suppress
from datetime import datetime

from django.contrib.sessions.models import Session
from django.db import ProgrammingError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import TextField
from django.db.models.expressions import RawSQL
from django.utils import timezone

from inbox import ledger
from inbox.access import audit
from inbox.models import CopyMark, Heartbeat, Message, Pause, Restore
from inbox.phrases import phrase
from standalone.backups import state
from standalone.restoring.report import format_moment
from survey.notices import holds

logger = logging.getLogger(__name__)

# The hospital, alerts and open pages hold ids that the backup lacks. So each sequence skips more
# ids than it can have given out since. The skip grows with the time, so that a second restore of
# the same backup passes the ids of the first. Only logins and the admin's history have 32-bit ids.
SKIP_IDS = """
SELECT setval(sequence, nextval(sequence) + CASE data_type
    WHEN 'bigint'::regtype THEN 1000000 + 1000 * %(seconds)s::bigint
    ELSE 1000 + %(seconds)s::bigint
END)
FROM pg_sequences, format('%%I.%%I', schemaname, sequencename) AS sequence
WHERE schemaname = current_schema()
"""
LAST_IDS = """
SELECT format('%I.%I', schemaname, sequencename), last_value FROM pg_sequences
WHERE schemaname = current_schema() AND last_value IS NOT NULL
"""
PASS_ID = "SELECT setval(%(sequence)s, greatest(nextval(%(sequence)s), %(last)s))"
THIS_TRANSACTION = RawSQL("pg_current_xact_id()::xid::text", (), TextField())
ROWS_OWN_TRANSACTION = RawSQL("xmin::text", (), TextField())


def find_last_moment(database: str = "default") -> datetime | None:
    """The last time at which the database is known to have been written to."""
    heartbeats = Heartbeat.objects.using(database).exclude(at=None).order_by("-at")
    messages = Message.objects.using(database).order_by("-id")
    moments = []
    for newest in (heartbeats.values_list("at"), messages.values_list("received_at")):
        with suppress(ProgrammingError):  # the later database may have lost a table
            moments += [moment for (moment,) in newest[:1] if moment]
    return max(moments, default=None)


def secure(actor: audit.Actor) -> datetime:
    """Return the time up to which the database is complete. Call this as a transaction begins."""
    complete_until = find_last_moment() or _first_migration()
    _renew_mark()
    seconds_lost = max(0, int((timezone.now() - complete_until).total_seconds()))
    with connection.cursor() as cursor:
        cursor.execute(SKIP_IDS, {"seconds": seconds_lost})
    Pause.objects.get_or_create(topic=holds.TOPIC)  # first, to tell it from a later pause
    Restore.objects.create(complete_until=complete_until)
    Session.objects.all().delete()  # some were logged out since
    state.forget()
    extent = phrase("complete up to {moment}", moment=format_moment(complete_until))
    audit.record(actor, phrase("restore"), extent)
    return complete_until


def pass_the_ids_of(database: str) -> None:
    """The other database may be further on than the time alone suggests, after its own restore."""
    with connections[database].cursor() as theirs, connection.cursor() as ours:
        theirs.execute(LAST_IDS)
        for sequence, last in theirs.fetchall():
            ours.execute(PASS_ID, {"sequence": sequence, "last": last})


def secure_if_restored_from_a_dump() -> None:
    """Each role calls this as it starts, since `after_restore` is easily forgotten.

    A dump's rows are written anew, and so no longer have the transaction that the mark names.
    """
    if _is_mark_true():
        return
    with transaction.atomic():
        ledger.lock("restore")  # several roles may start at once
        if not CopyMark.objects.exists():
            _renew_mark()
        elif not _is_mark_true():
            complete_until = secure(audit.shell_user())
            logger.error(
                "This database was restored from a dump, and lacks what happened from %s on. "
                "Notices are paused. See docs/backups.md.",
                format_moment(complete_until),
            )


def _is_mark_true() -> bool:
    return bool(CopyMark.objects.filter(transaction=ROWS_OWN_TRANSACTION).exists())


def _renew_mark() -> None:
    """Not inside a savepoint, whose rows have a transaction of their own."""
    CopyMark.objects.all().delete()
    CopyMark.objects.create(transaction=THIS_TRANSACTION)


def _first_migration() -> datetime:
    first: datetime = MigrationRecorder.Migration.objects.earliest("applied").applied
    return first
