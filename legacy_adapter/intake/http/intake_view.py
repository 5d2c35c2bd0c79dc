"""The view of every HTTP intake route."""

import time
from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from opentelemetry.trace import SpanKind

from inbox.phrases import phrase
from inbox.telemetry import tracing
from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.intake.http import arrivals, errors, openapi
from legacy_adapter.intake.http.hospital_view import HospitalView, is_admitted_by_address
from legacy_adapter.profile.routes import Route
from legacy_adapter.refusal import Refusal


class IntakeView(HospitalView):
    """DRF only documents this view and answers OPTIONS. The profile's route decides the rest."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if request.method == "OPTIONS":
            return super().dispatch(request, *args, **kwargs)
        traceparent = request.META.get("HTTP_TRACEPARENT", "")
        with tracing.span("intake", traceparent, SpanKind.SERVER) as span:
            response: HttpResponse = self.post(request)
            span.set_attribute("http.response.status_code", response.status_code)
        return response

    @openapi.intake
    def post(self, request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        routes = profile.current().routes_at(request.path_info)
        reception = receiving.receive(routes, arrival_of(request, routes))
        response = errors.as_response(reception.answer())
        response["Allow"] = f"{routes[0].method}, OPTIONS"
        receiving.count_in_metrics(reception, str(response.status_code), started)
        return response


def arrival_of(request: HttpRequest, routes: list[Route]) -> Arrival:
    arrival = arrivals.read(request, max(route.max_bytes for route in routes))
    refusal = _wrong_method_or_media_type(request, routes[0]) or arrival.refusal
    return replace(arrival, is_admitted=is_admitted_by_address(request), refusal=refusal)


def _wrong_method_or_media_type(request: HttpRequest, route: Route) -> Refusal | None:
    if request.method != route.method:
        return errors.not_allowed(request.method)
    if route.media_types and not route.media_types.fullmatch(request.content_type or ""):
        detail = phrase("Content-Type must be {media_type}.", media_type=route.media_type)
        return Refusal("unknown_media_type", detail)
    return None
