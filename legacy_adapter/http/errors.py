"""The form in which the hospital's routes say no."""

from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.renderers import JSONRenderer

from legacy_adapter.refusal import Refusal

RETRY_AFTER_SECONDS = 5


def answer_to(refusal: Refusal) -> HttpResponse:
    headers = {
        settings.ENV.RESULT_CODE_HEADER: "ERROR",
        settings.ENV.RESULT_MESSAGE_HEADER: quote(refusal.detail),
    }
    if refusal.status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    if refusal.status == 503:
        headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    body = JSONRenderer().render({"error": refusal.code, "detail": refusal.detail})
    return HttpResponse(body, JSONRenderer.media_type, refusal.status, headers=headers)


@csrf_exempt
def unknown_path(request: HttpRequest) -> HttpResponse:
    return answer_to(Refusal(404, "unknown_path", "The API has no such path."))
