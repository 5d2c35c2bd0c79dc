import re
import time
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from opentelemetry.trace import SpanKind
from rest_framework.request import Request
from rest_framework.response import Response

from inbox import intake
from inbox.models import Message
from inbox.telemetry import tracing
from inbox.telemetry.meters import Meter
from legacy_adapter import handler
from legacy_adapter.formats.json_body import MAX_BYTES, their_name
from legacy_adapter.http import openapi
from legacy_adapter.http.hospital_view import HospitalView
from legacy_adapter.refusal import Refusal
from survey import responses

JSON_MEDIA_TYPE = re.compile(r"|(application|text)/(.+\+)?json")
REQUESTS = Meter("intake_requests", "Intake's answers.", ("outcome", "status"))
INTAKE_SECONDS = Meter(
    "intake_seconds",
    "From a request's arrival at the view to its answer.",
    (),
    (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10),
)


class IntakeView(HospitalView):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        started = time.monotonic()
        traceparent = request.META.get("HTTP_TRACEPARENT", "")
        with tracing.span("intake", traceparent, SpanKind.SERVER) as span:
            response = super().dispatch(request, *args, **kwargs)
            span.set_attribute("http.response.status_code", response.status_code)
        outcome = "accepted" if response.status_code == 200 else "refused"
        REQUESTS.count(outcome, str(response.status_code))
        INTAKE_SECONDS.observe(time.monotonic() - started)
        return response

    @openapi.intake
    def post(self, request: Request) -> Response:
        charset = _charset(request._request)
        envelope = handler.envelope_for(_body(request._request), charset)
        try:
            receipt = intake.accept(envelope, request.META.get("HTTP_IDEMPOTENCY_KEY", "").strip())
        except intake.KeyReused:
            raise Refusal(
                409, "idempotency_key_reused", "This Idempotency-Key came with another body before."
            ) from None
        return Response(
            {"id": receipt.id, "status": receipt.status},
            headers={settings.ENV.RESULT_CODE_HEADER: "SUCCESS"},
        )


class MessageStatusView(HospitalView):
    @openapi.message_status
    def get(self, request: Request, id: int) -> Response:
        messages = Message.objects.filter(id=id, topic=handler.TOPIC.name)
        found = messages.values("id", "status", "attempts", "reason").first()
        if found is None:
            raise Refusal(404, "not_found", "There is no message with this id.")
        return Response({**found, "reason": found["reason"] or ""})


class SurveyResponseView(HospitalView):
    @openapi.survey_response
    def get(self, request: Request, number: str) -> Response:
        resource = responses.as_fhir(number)
        if resource is None:
            detail = f"No response is stored for this {their_name('srvyDrawupNo')}."
            raise Refusal(404, "not_found", detail)
        return Response(
            resource, content_type="application/fhir+json", headers={"Cache-Control": "no-store"}
        )


def _charset(request: HttpRequest) -> str:
    if not JSON_MEDIA_TYPE.fullmatch(request.content_type or ""):
        raise Refusal(415, "unknown_media_type", "Content-Type must be application/json.")
    return (request.content_params or {}).get("charset") or str(settings.ENV.INTAKE_CHARSET)


def _body(request: HttpRequest) -> bytes:
    body = request.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise Refusal(413, "too_large", f"The body is over {MAX_BYTES // 1024} KiB.")
    return body
