"""Between preview and import the rows wait in the operator's page, sealed, and nowhere else."""

import json
import zlib
from datetime import datetime, timedelta

from django.core import signing
from django.http import HttpRequest

from inbox.crypto import cipher
from inbox.phrases import phrase
from inbox.topics import Reading
from legacy_adapter.intake.message import LegacyMessage
from legacy_adapter.repairs.files.dispatches import Entry
from legacy_adapter.repairs.files.importing import BrokenOff, Part

LIFE = timedelta(hours=1)  # after which the preview's warnings are too old to act on


def seal(request: HttpRequest, part: Part) -> str:
    rows = [[_as_json(entry) for entry in group] for group in part.groups]
    content = json.dumps([rows, part.is_doubted, part.planned_at.isoformat()], ensure_ascii=False)
    sealed = cipher.seal(zlib.compress(content.encode()))
    return _signer(request).sign(signing.b64_encode(sealed).decode())


def unseal(request: HttpRequest, text: str) -> Part:
    """Raises BrokenOff."""
    try:
        sealed = signing.b64_decode(_signer(request).unsign(text, LIFE).encode())
    except signing.BadSignature:
        raise BrokenOff(phrase("The preview is over an hour old, or is not yours.")) from None
    rows, is_doubted, planned_at = json.loads(zlib.decompress(cipher.unseal(sealed)))
    groups = [[_from_json(*row) for row in group] for group in rows]
    return Part(groups, is_doubted, datetime.fromisoformat(planned_at))


def _as_json(entry: Entry) -> tuple[int, Reading, str, str]:
    return entry.line, entry.message.reading, entry.payload, entry.repeat_key


def _from_json(line: int, reading: Reading, payload: str, repeat_key: str) -> Entry:
    return Entry(line, LegacyMessage(reading), payload, repeat_key)


def _signer(request: HttpRequest) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"part of an import by {request.user.pk}")
