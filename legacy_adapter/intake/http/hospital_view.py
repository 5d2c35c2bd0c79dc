"""The base of the hospital's views: who may call them, and how they answer an error."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from rest_framework.exceptions import APIException, MethodNotAllowed
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.request import Request
from rest_framework.views import APIView

from inbox.access import client_address
from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.http import errors
from legacy_adapter.profile.paths import Parcel, View
from legacy_adapter.refusal import Refusal


class AlwaysJson(BaseContentNegotiation):
    """A legacy sender's Accept header is no reason to refuse its message."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class HospitalView(APIView):
    content_negotiation_class = AlwaysJson

    def check_permissions(self, request: Request) -> None:
        route = profile.current().built_in_route
        if route.key and not is_admitted_by_address(request):
            route.key.require_valid(View(route, Parcel(b"", headers=request.headers)))

    def handle_exception(self, exc: Exception) -> Any:
        if isinstance(exc, MethodNotAllowed):
            exc = errors.not_allowed(self.request.method)
        elif isinstance(exc, APIException):
            exc = Refusal(exc.default_code, str(exc.detail))
        return errors.answer_to(receiving.as_refusal(exc))


def is_admitted_by_address(request: HttpRequest) -> bool:
    env = settings.ENV
    if not env.INTAKE_ALLOWED_NETWORKS:
        return False
    address = client_address.from_request(request)
    # A request that a proxy passed on is admitted for its sender's address, never the proxy's.
    is_proxy = client_address.is_within(address, env.TRUSTED_PROXIES)
    return not is_proxy and client_address.is_within(address, env.INTAKE_ALLOWED_NETWORKS)
