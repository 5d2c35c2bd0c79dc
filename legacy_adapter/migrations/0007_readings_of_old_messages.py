"""Gives a reading to each message that a release before 1.3.0 stored with only its bytes.

Those bytes are one JSON object that intake accepted. They are read by today's INTAKE_FIELD_NAMES.
A reading that disagrees with its row is not stored, and that message fails if it is ever run.
"""

import json
import logging
import re

from cryptography.exceptions import InvalidTag
from django.conf import settings
from django.db import connection, migrations

from inbox.crypto.fields import Sealed, SealedBytes
from inbox.keys import keyring
from inbox.text import charsets

logger = logging.getLogger(__name__)

Reading = dict[str, str | None]

BATCH = 1000
MAX_LENGTH = 200
IDENTIFIERS = ("srvyDrawupNo", "patno", "formCd", "srvyNo", "msgId")
CHOICES = ("msgType", "sendYn")
DETAILS = ("sendDtm", "patNm", "mblNo", "birthDt")  # None where the value is unusable

NEXT_BATCH = """
SELECT id, payload, reference, owner_key FROM inbox_message
WHERE id > %s AND topic = 'registration' AND payload IS NOT NULL AND reading IS NULL
ORDER BY id LIMIT %s
"""
# Retention may have wiped a payload meanwhile, and its reading must not come back.
SAVE = """
UPDATE inbox_message AS message SET reading = new.reading
FROM unnest(%s::bigint[], %s::bytea[]) AS new (id, reading)
WHERE message.id = new.id AND message.payload IS NOT NULL
"""


def add_readings(apps: object, schema_editor: object) -> None:
    last_id = 0
    with connection.cursor() as cursor:
        while rows := cursor.execute(NEXT_BATCH, [last_id, BATCH]).fetchall():
            readings = {}
            for pk, payload, reference, owner_key in rows:
                try:
                    readings[pk] = Sealed.seal(_read_row(payload, reference, owner_key))
                except (InvalidTag, LookupError, ValueError):
                    logger.warning("Message #%s could not be read, and fails if it is run", pk)
            cursor.execute(SAVE, [list(readings), list(readings.values())])
            last_id = rows[-1][0]


def _read_row(payload: bytes, sealed_reference: bytes, owner_key: str) -> Reading:
    reference = Sealed.unseal(sealed_reference)
    reading = _read_json(charsets.decode(SealedBytes.unseal(payload), reference["charset"]))
    found = {
        "number": reading["srvyDrawupNo"],
        "form": reading["formCd"],
        "survey": reading.get("srvyNo", reading["formCd"]),
        "reference": reading.get("msgId", ""),
        "kind": reading.get("msgType", "SEND"),
    }
    if any(reference[name] != value for name, value in found.items()):
        raise ValueError("The field names have changed.")
    if keyring.digest("patient", reading["patno"] or "") != owner_key:
        raise ValueError("The patient number has another name now.")
    return reading


def _read_json(text: str) -> Reading:
    members = json.loads(
        text, object_pairs_hook=tuple, parse_int=str, parse_float=_digits_if_whole, strict=False
    )
    reading: Reading = {}
    for field in (*IDENTIFIERS, *CHOICES, *DETAILS):
        wanted = _fold(settings.ENV.INTAKE_FIELD_NAMES.get(field, field))
        values = {_as_text(field, value) for name, value in members if _fold(name) == wanted}
        if len(values) > 1:  # the name stands twice, with different values
            values = {None}
        value = values.pop() if values else ""
        if value is None and field not in DETAILS:
            raise ValueError(f"{field} is unusable.")
        if value != "":
            reading[field] = value
    if reading.get("sendYn", "Y") not in ("Y", "N"):
        raise ValueError("sendYn is unusable.")
    return reading


def _as_text(field: str, value: object) -> str | None:
    """None if the value is unusable."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return None
    if field in CHOICES:
        return _fold(value).upper()
    text = " ".join(value.split()) if field in DETAILS else value.strip()
    return text if len(text) <= MAX_LENGTH and text.isprintable() else None


def _fold(name: str) -> str:
    return name.strip().replace("_", "").lower()


def _digits_if_whole(literal: str) -> str | float:
    match = re.fullmatch(r"(-?\d+)\.0+", literal)
    return match[1] if match else float(literal)


class Migration(migrations.Migration):
    atomic = False  # each batch commits, and a run that was cut short can be repeated
    dependencies = [("legacy_adapter", "0006_awaited_patients"), ("inbox", "0005_readings")]

    operations = [migrations.RunPython(add_readings, migrations.RunPython.noop)]
