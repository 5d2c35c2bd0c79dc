"""What all of the hospital's routes share: who may call them, and how they say no."""

import hmac
import logging
from typing import Any

from django.conf import settings
from rest_framework.exceptions import APIException
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from inbox.access import client_address
from inbox.errors import BusinessError, Failure, Outage
from inbox.worker import as_failure
from legacy_adapter.http import errors
from legacy_adapter.refusal import Refusal

logger = logging.getLogger(__name__)


class AlwaysJson(BaseContentNegotiation):
    """A legacy sender's Accept header is no reason to refuse its message."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class HospitalView(APIView):
    content_negotiation_class = AlwaysJson

    def check_permissions(self, request: Request) -> None:
        if not (_has_key(request) or _is_admitted_by_address(request)):
            raise Refusal(401, "bad_key", "Authorization must be Bearer and a valid intake key.")

    def handle_exception(self, exc: Exception) -> Any:
        return errors.answer_to(_as_refusal(exc))


def _has_key(request: Request) -> bool:
    scheme, _, key = request.META.get("HTTP_AUTHORIZATION", "").strip().partition(" ")
    given = key.strip().encode(errors="replace")
    return scheme.lower() == "bearer" and any(
        hmac.compare_digest(given, known.encode()) for known in settings.ENV.INTAKE_API_KEYS
    )


def _is_admitted_by_address(request: Request) -> bool:
    env = settings.ENV
    address = client_address.of(request)
    # A request that a proxy passed on is admitted for its sender's address, never the proxy's.
    is_proxy = client_address.is_within(address, env.TRUSTED_PROXIES)
    return not is_proxy and client_address.is_within(address, env.INTAKE_ALLOWED_NETWORKS)


def _as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, APIException):
        return Refusal(error.status_code, error.default_code, str(error.detail))
    if isinstance(error, BusinessError):
        return Refusal(422, "business_error", error.reason)
    failure = as_failure(error)
    expected = isinstance(error, Failure) or isinstance(failure, Outage)
    logger.error("Answered 503: %s", failure.cause, exc_info=None if expected else error)
    return Refusal(503, "unavailable", f"{failure.reason} Please send it again.")
