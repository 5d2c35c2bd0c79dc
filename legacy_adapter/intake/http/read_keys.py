"""Who may read patients' answers over HTTP: the holder of a read key, and nobody else."""

import hmac

from django.conf import settings
from django.http import HttpRequest

from inbox.access import audit, client_address
from inbox.phrases import phrase
from legacy_adapter.refusal import Refusal


def require_reader(request: HttpRequest) -> audit.Actor:
    """Check the read key, and name the reader by that key's place in READ_API_KEYS."""
    scheme, _, given = request.headers.get("Authorization", "").strip().partition(" ")
    if scheme.lower() == "bearer":
        for place, key in enumerate(settings.ENV.READ_API_KEYS, start=1):
            if hmac.compare_digest(given.strip().encode(errors="replace"), key.encode()):
                name = phrase("read key {place}", place=place)
                return audit.Actor(name, client_address.from_request(request))
    raise Refusal(
        "bad_key",
        phrase(
            "Authorization must be Bearer and a key of READ_API_KEYS. No intake key reads answers."
        ),
    )
