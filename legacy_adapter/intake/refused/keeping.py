"""Keeping a refused request, without ever changing its answer."""

import json
import logging
import time
from collections.abc import Sequence

from django.db import IntegrityError, transaction
from django.db.models import F
from django.db.models.functions import Now

from inbox.errors import DATABASE_AWAY
from inbox.keys import keyring
from inbox.phrases import phrase
from legacy_adapter import profile
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.intake.refused import quota
from legacy_adapter.intake.refused.capture import Head, headers_read_by, spelled
from legacy_adapter.intake.refused.scrubbing import Scrubber
from legacy_adapter.models import Gap, RefusedRequest
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal

logger = logging.getLogger(__name__)

UNKNOWN_PATH = phrase("An unknown path")
BEGINNING_BYTES = 64 * 2**10
MOST_NAMES = 50
REST_SECONDS = 5  # after the database was found away, so that each refusal does not wait for it
BROKEN_OFF = ("too_large", "too_slow", "incomplete_body", "unavailable")

_resting_until = 0.0


def keep(routes: Sequence[Route], arrival: Arrival, refusal: Refusal) -> None:
    """`routes` are those at its path, if there are any. It never raises."""
    global _resting_until
    if arrival.method in ("GET", "HEAD", "OPTIONS") and not arrival.parcel.body:
        return  # a probe or a browser, which brought nothing that could be lost
    if time.monotonic() < _resting_until:
        logger.warning("A refused request (%s) was not kept: the database is away", refusal.code)
        return
    try:
        _store(_row_for(routes, arrival, refusal))
    except Exception as error:
        logger.warning("Keeping a refused request (%s): %s", refusal.code, type(error).__name__)
        if isinstance(error, DATABASE_AWAY):
            _resting_until = time.monotonic() + REST_SECONDS


def _store(row: RefusedRequest) -> None:
    if _count_again(row):
        return
    try:
        with transaction.atomic():
            row.save()
    except IntegrityError:  # its twin came at the same moment
        _count_again(row)
    quota.trim(row.is_proven)


def _count_again(row: RefusedRequest) -> bool:
    same = RefusedRequest.objects.filter(digest=row.digest)
    return bool(same.update(times=F("times") + 1, last_at=Now()))


def _row_for(routes: Sequence[Route], arrival: Arrival, refusal: Refusal) -> RefusedRequest:
    candidates = routes or profile.current().routes
    scrubber = Scrubber(candidates, arrival.parcel)
    is_known = arrival.is_admitted or scrubber.holds_our_key()
    is_proven = is_known and refusal.code != "bad_key"
    # Where a body cannot be parsed, only a right key can be found in it.
    may_hide_a_key = bool(routes) and not (scrubber.found_the_keys_place or is_known)
    body = None if may_hide_a_key else scrubber.clean_body()
    limit = min(quota.ROOMS[is_proven].largest_body, _limit_of(routes))
    gap = _gap_in(body, arrival, limit)
    head = _head_of(arrival, candidates, scrubber, with_query=body is not None)
    body = (body or b"")[: BEGINNING_BYTES if gap else None]
    written = json.dumps([is_proven, arrival.address, refusal.code, head]).encode()
    return RefusedRequest(
        digest=keyring.digest("refused request", written + body),
        route=routes[0].label if routes else UNKNOWN_PATH,
        address=arrival.address,
        is_proven=is_proven,
        code=refusal.code,
        size=len(arrival.parcel.body),
        kept_bytes=len(written) + len(body),
        gap=gap,
        detail=scrubber.clean_text(refusal.detail),
        phrases=scrubber.clean_phrases(refusal.detail),
        head=head,
        body=body,
    )


def _limit_of(routes: Sequence[Route]) -> int:
    return max((route.max_bytes for route in routes), default=quota.ROOMS[True].largest_body)


def _gap_in(body: bytes | None, arrival: Arrival, limit: int) -> str:
    if not arrival.parcel.body:
        return Gap.EMPTY
    if body is None:
        return Gap.WITHHELD
    broke_off = arrival.refusal is not None and arrival.refusal.code in BROKEN_OFF
    return Gap.CUT if broke_off or len(arrival.parcel.body) > limit else ""


def _head_of(
    arrival: Arrival, routes: Sequence[Route], scrubber: Scrubber, with_query: bool
) -> Head:
    wanted = {"Content-Type"}.union(*map(headers_read_by, routes)) - scrubber.secret_headers
    clean, given = scrubber.clean_text, arrival.parcel.headers
    headers = {name: clean(given[name]) for name in sorted(wanted) if given.get(name)}
    headers |= scrubber.key_headers()
    others = [name for name in given if spelled(name) not in (*wanted, *headers, "Content-Length")]
    return Head(
        method=clean(arrival.method),
        path=clean(arrival.path),
        query=clean(arrival.parcel.query) if with_query else "",
        charset=clean(arrival.parcel.charset),
        headers=headers,
        left_out=sorted(map(scrubber.clean_name, others))[:MOST_NAMES],
    )
