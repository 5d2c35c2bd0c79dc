"""The routes that machines ask: is it alive, can it store, is all well, and the metrics."""

import hmac

from celery import current_app
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from inbox import storage
from inbox.background.queues import CHORES
from inbox.monitoring import services, status, vitals
from inbox.monitoring.prometheus import Exposition
from inbox.storage import Storage

WHY_NOTHING_IS_STORED = {
    Storage.AWAY: {"database": "away"},
    Storage.FULL: {"database": "away", "disk": "full"},
}


@never_cache
def alive(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"status": "ok"})


@never_cache
def ready(request: HttpRequest) -> HttpResponse:
    """Say whether intake can store a message, which depends on PostgreSQL alone."""
    state = storage.state()
    if state == Storage.OK:
        return JsonResponse({"status": "ok"})
    return JsonResponse({"status": "unavailable", **WHY_NOTHING_IS_STORED[state]}, status=503)


@never_cache
def health(request: HttpRequest) -> HttpResponse:
    """Report on every part, for outside monitors. A worker that is down cannot report itself."""
    parts = {"broker": "ok" if _broker_answers() else "away"}
    states: list[services.ServiceState] = []
    signs: list[vitals.Vital] = []
    if (stored := storage.state()) == Storage.OK:
        states, signs = services.states(), vitals.measure_all()
        parts["database"] = "ok"
        parts["sweep"] = "stale" if status.is_stale(status.last_sweep()) else "ok"
        is_behind = any(state.is_in_trouble for state in status.chores())
        parts["chores"] = "late or failing" if is_behind else "ok"
        parts |= {vital.name: vital.state for vital in signs}
    else:
        parts |= WHY_NOTHING_IS_STORED[stored]
    conditions = {state.breaker.service: state.condition for state in states}
    is_well = set(parts.values()) == {"ok"} and services.Condition.AWAY not in conditions.values()
    report = {
        "status": "ok" if is_well else "trouble",
        **parts,
        **{name: figure for vital in signs for name, figure in vital.figures.items()},
        "breakers": {state.breaker.service: state.breaker.state for state in states},
        "services": conditions,
    }
    return JsonResponse(report, status=200 if is_well else 503)


@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    token = settings.ENV.METRICS_TOKEN
    given = request.headers.get("Authorization", "").encode(errors="replace")
    if not token or not hmac.compare_digest(given, f"Bearer {token}".encode()):
        advice = "Set METRICS_TOKEN, and send it as a bearer token.\n"
        return HttpResponse(advice, "text/plain", 401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest(Exposition()), CONTENT_TYPE_PLAIN_0_0_4)


def _broker_answers() -> bool:
    try:
        with current_app.connection_for_write(connect_timeout=2) as broker:
            current_app.amqp.queues[CHORES](broker.default_channel).queue_declare()
    except Exception:  # each transport has its own errors
        return False
    return True
