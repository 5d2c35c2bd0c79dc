"""What every page of a patient has in common."""

from typing import Any, TypeVar

from django.http import HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string

from survey.page import contact
from survey.page.language import Language

Response = TypeVar("Response", bound=HttpResponse)

IDLE_MINUTES = 10  # after which a page on a shared device clears itself
PRIVACY_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
}


def page(template: str, language: Language, status: int = 200, **context: Any) -> HttpResponse:
    context |= {"language": language, "contact": contact.emergency(), "idle_minutes": IDLE_MINUTES}
    with language.spoken():
        return private(HttpResponse(render_to_string(template, context), status=status))


def back_to_the_link(language: Language, query: str = "") -> HttpResponse:
    return private(HttpResponseRedirect(f"?{query}lang={language.tag}", status=303))


def private(response: Response) -> Response:
    for name, value in PRIVACY_HEADERS.items():
        response[name] = value
    return response
