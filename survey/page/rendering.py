"""What every page of a patient has in common."""

from typing import Any, TypeVar
from urllib.parse import quote

from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string

from survey.page import contact, visitor
from survey.page.language import Language

Response = TypeVar("Response", bound=HttpResponse)

BIRTH_DATE = "birthDt"  # the name of its field
IDLE_MINUTES = 10  # after which a page on a shared device clears itself
PRIVACY_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
}


def page(
    request: HttpRequest, template: str, language: Language, status: int = 200, **context: Any
) -> HttpResponse:
    context |= {"language": language, "contact": contact.emergency(), "idle_minutes": IDLE_MINUTES}
    context |= {"visitor": visitor.of(request), "usual_query": usual_query(request, language)}
    with language.spoken():
        return private(HttpResponse(render_to_string(template, context), status=status))


def back_to_the_link(
    request: HttpRequest, language: Language, query: str = "", path: str = ""
) -> HttpResponse:
    address = f"{path}?{query}{usual_query(request, language)}"
    return private(HttpResponseRedirect(address, status=303))


def usual_query(request: HttpRequest, language: Language) -> str:
    """What every address of her page ends with."""
    known = visitor.of(request)
    return f"lang={quote(language.tag)}{known.query if known else ''}"


def posted(request: HttpRequest) -> list[tuple[str, str]]:
    """What goes on to the next page, in another language or at another try."""
    return [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name not in (BIRTH_DATE, visitor.PASS)
    ]


def private(response: Response) -> Response:
    for name, value in PRIVACY_HEADERS.items():
        response[name] = value
    return response
