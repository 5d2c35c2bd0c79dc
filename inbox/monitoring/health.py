"""The routes that machines ask: is it alive, can it store, is all well, and the metrics."""

import hmac

from celery import current_app
from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from inbox.background.queues import CHORES
from inbox.crypto.cipher import MissingKey
from inbox.keys import keyring
from inbox.monitoring import services, status
from inbox.monitoring.prometheus import Exposition


@never_cache
def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@never_cache
def ready(request: HttpRequest) -> HttpResponse:
    """Depends on PostgreSQL alone, as intake does."""
    can_store = _can_store()
    return JsonResponse({"status": "ok" if can_store else "unavailable"}, status=_status(can_store))


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """For outside monitors: what no worker can report, because it may be the one that is down."""
    report: dict[str, object] = {"broker": "ok" if _broker_answers() else "away"}
    states: list[services.ServiceState] = []
    if _can_store():
        states = services.states()
        report["database"] = "ok"
        report["sweep"] = "stale" if status.is_stale(status.last_sweep()) else "ok"
        is_behind = any(state.is_in_trouble for state in status.chores())
        report["chores"] = "late or failing" if is_behind else "ok"
    else:
        report["database"] = "away"
    conditions = {state.breaker.service: state.condition for state in states}
    is_well = set(report.values()) == {"ok"} and services.Condition.AWAY not in conditions.values()
    report |= {
        "status": "ok" if is_well else "trouble",
        "breakers": {state.breaker.service: state.breaker.state for state in states},
        "services": conditions,
    }
    return JsonResponse(report, status=_status(is_well))


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.ENV.METRICS_TOKEN
    given = request.headers.get("Authorization", "").encode(errors="replace")
    if not token or not hmac.compare_digest(given, f"Bearer {token}".encode()):
        advice = "Set METRICS_TOKEN, and send it as a bearer token.\n"
        return HttpResponse(advice, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Exposition()), CONTENT_TYPE_PLAIN_0_0_4)


def _status(is_well: bool) -> int:
    return 200 if is_well else 503


def _can_store() -> bool:
    try:
        keyring.hash_key()
        with connection.cursor() as cursor:
            cursor.execute("SHOW transaction_read_only")  # as on a standby after a failover
            return bool(cursor.fetchone() == ("off",))
    except (DatabaseError, MissingKey):
        return False


def _broker_answers() -> bool:
    try:
        with current_app.connection_for_write(connect_timeout=2) as broker:
            current_app.amqp.queues[CHORES](broker.default_channel).queue_declare()
    except Exception:  # each transport has a family of its own
        return False
    return True
