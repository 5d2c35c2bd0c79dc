"""Gives each patient the newest name and mobile number of her surveys.

A patient whose surveys disagree is marked as lagging. Her notices are then held until the chore
has revoked the links to her other numbers, and notified her open surveys anew.
"""

from collections import defaultdict
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection, migrations, transaction
from django.db.migrations.state import StateApps

from inbox.crypto.fields import Sealed
from inbox.keys import keyring

BATCH = 2000  # accounts
IN_A_MESSAGE = {"name": "patNm", "phone": "mblNo"}

WANTED_NOTICES = """
UPDATE survey_schedule SET wants_notice = true
WHERE NOT wants_notice AND (
    due_at IS NOT NULL OR unread_time IS NOT NULL OR was_declined
    OR assignment_id IN (
        SELECT assignment_id FROM survey_task JOIN survey_notice USING (assignment_id)
        WHERE status = 'ANSWERED'
    )
)
"""
# A survey whose messages are gone has only the time of its registration.
COPIES = """
SELECT account_id, subject, name, phone, closed_at, coalesce((
    SELECT max(received_at) FROM inbox_message AS message
    WHERE message.subject = survey.subject COLLATE "C" AND message.subject <> ''
      AND topic = 'registration' AND message.status = 'COMPLETED'
), registered_at), registered_at
FROM survey_recipient AS recipient
JOIN survey_assignment AS survey ON recipient_id = recipient.id
JOIN survey_task AS task ON assignment_id = survey.id
WHERE account_id BETWEEN %s AND %s AND task.status <> 'WITHDRAWN'
  AND (name IS NOT NULL OR phone IS NOT NULL)
"""
MESSAGES = """
SELECT received_at, reference, reading FROM inbox_message
WHERE subject = %s AND subject <> '' AND topic = 'registration' AND status = 'COMPLETED'
"""
SAVE = """
UPDATE survey_guestaccount AS account
SET name = new.name, name_at = new.name_at, phone = new.phone, phone_at = new.phone_at,
    phone_key = new.phone_key, has_lagging_surveys = new.lags
FROM unnest(
    %s::bigint[], %s::bytea[], %s::timestamptz[], %s::bytea[], %s::timestamptz[], %s::text[],
    %s::boolean[]
) AS new (id, name, name_at, phone, phone_at, phone_key, lags)
WHERE account.id = new.id AND account.name_at IS NULL AND account.phone_at IS NULL
"""
# So that the daily limit counts them. A link that was not revoked went to its survey's number.
COUNT_RECENT_NOTICES = """
UPDATE survey_notice AS notice SET phone_key = account.phone_key
FROM survey_assignment AS survey
JOIN survey_recipient AS recipient ON recipient_id = recipient.id
JOIN survey_guestaccount AS account ON account_id = account.id
WHERE notice.assignment_id = survey.id AND revoked_at IS NULL AND NOT has_lagging_surveys
  AND (state = 'QUEUED' OR tried_at > now() - interval '24 hours')
"""


class Copy(NamedTuple):
    """One survey's name and mobile number."""

    subject: str
    phone: str | None
    name: str | None
    closed_at: datetime | None
    last_message_at: datetime
    registered_at: datetime


def take_newest_details(apps: StateApps, schema_editor: object) -> None:
    ids = (
        apps.get_model("survey", "GuestAccount").objects.order_by("pk").values_list("pk", flat=True)
    )
    batch = list(ids[:BATCH])
    while batch:
        with transaction.atomic(), connection.cursor() as cursor:
            copies = defaultdict(list)
            for account, subject, name, phone, *times in cursor.execute(
                COPIES, [batch[0], batch[-1]]
            ).fetchall():
                copies[account].append(
                    Copy(subject, Sealed.unseal(phone), Sealed.unseal(name), *times)
                )
            if rows := [(account, *_details(cursor, own)) for account, own in copies.items()]:
                cursor.execute(SAVE, [list(column) for column in zip(*rows, strict=True)])
        batch = list(ids.filter(pk__gt=batch[-1])[:BATCH])


def _details(cursor: Any, copies: list[Copy]) -> tuple[object, ...]:
    name_at, name = _newest(cursor, copies, "name")
    phone_at, phone = _newest(cursor, copies, "phone")
    phone_key = keyring.digest("phone", phone) if phone else ""
    lags = any((each.name, each.phone) != (name, phone) for each in copies)
    return Sealed.seal(name), name_at, Sealed.seal(phone), phone_at, phone_key, lags


def _newest(cursor: Any, copies: list[Copy], field: str) -> tuple[datetime | None, str | None]:
    given = [(each, value) for each in copies if (value := getattr(each, field))]
    if len({value for _, value in given}) > 1:
        return max((_given_at(cursor, each, field), value) for each, value in given)
    return max(((each.last_message_at, value) for each, value in given), default=(None, None))


def _given_at(cursor: Any, copy: Copy, field: str) -> datetime:
    """When the last SEND came that may have given the survey this value."""
    times = []
    for received_at, reference, reading in cursor.execute(MESSAGES, [copy.subject]).fetchall():
        is_send = Sealed.unseal(reference)["kind"] == "SEND"
        may_have_it = reading is None or IN_A_MESSAGE[field] in Sealed.unseal(reading)
        took_effect = copy.closed_at is None or received_at < copy.closed_at
        if is_send and may_have_it and took_effect:
            times.append(received_at)
    return max(times, default=copy.registered_at)


class Migration(migrations.Migration):
    atomic = False  # each batch commits, and a run that was cut short can be repeated
    dependencies = [("survey", "0018_patients"), ("inbox", "0010_alerts_leave_the_outbox")]

    operations = [
        migrations.RunSQL(WANTED_NOTICES, migrations.RunSQL.noop),
        migrations.RunPython(take_newest_details, migrations.RunPython.noop),
        migrations.RunSQL(COUNT_RECENT_NOTICES, migrations.RunSQL.noop),
    ]
