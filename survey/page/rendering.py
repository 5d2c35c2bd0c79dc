"""What every page of a patient has in common."""

from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.template.loader import render_to_string

from survey.page import contact, visitor
from survey.page.language import Language

BIRTH_DATE = "birthDt"  # the name of its field
IDLE_MINUTES = 10  # after which a page on a shared device clears itself
PRIVACY_HEADERS = {
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Robots-Tag": "noindex, nofollow",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
}


def page(
    request: HttpRequest,
    template: str,
    language: Language | None = None,
    status: int = 200,
    **context: Any,
) -> HttpResponse:
    """A page with questions gives its `language`, since a questionnaire may offer more."""
    language = language or Language.choose(request)
    words = settings.ENV.EMERGENCY_CONTACT
    context["contact"] = {"words": words, "number": contact.first_number(words)}
    context |= {"language": language, "idle_minutes": IDLE_MINUTES}
    context |= {"visitor": visitor.find(request), "usual_query": usual_query(request, language)}
    with language.activated():
        html = render_to_string(template, context)
    return HttpResponse(html, status=status, headers=PRIVACY_HEADERS)


def redirect(
    request: HttpRequest, query: str = "", path: str = "", language: Language | None = None
) -> HttpResponse:
    """Redirect to the same link, or to the link at `path`."""
    address = f"{path}?{query}{usual_query(request, language or Language.choose(request))}"
    return HttpResponseRedirect(address, status=303, headers=PRIVACY_HEADERS)


def usual_query(request: HttpRequest, language: Language) -> str:
    """The query with which every address on the page ends."""
    known = visitor.find(request)
    return f"lang={quote(language.tag)}{known.query if known else ''}"


def fields_to_carry(request: HttpRequest) -> list[tuple[str, str]]:
    """The posted fields, which a page without questions keeps hidden for the next try."""
    return [
        (name, value)
        for name, values in request.POST.lists()
        for value in values
        if name not in (BIRTH_DATE, visitor.PASS)
    ]
