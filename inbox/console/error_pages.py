"""What staff see when a request fails. Every other route keeps Django's plain answers."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views import csrf, defaults

from inbox.console.language import is_for_the_console


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not is_for_the_console(request):
        return defaults.bad_request(request, exception)
    return _page(400, _("Not understood"), _("The request could not be read. Nothing was done."))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not is_for_the_console(request):
        return defaults.page_not_found(request, exception)
    return _page(404, _("Not found"), _("There is no such page, or what it showed was removed."))


def server_error(request: HttpRequest) -> HttpResponse:
    if not is_for_the_console(request):
        return defaults.server_error(request)
    words = _(
        "If you were changing something, look whether it was done before you repeat it. "
        "If this lasts, call an engineer."
    )
    return _page(500, _("Something went wrong"), words)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Each login changes the CSRF token, which outdates the forms in every other tab."""
    if not is_for_the_console(request):
        return csrf.csrf_failure(request, reason)
    if request.path == reverse("admin:login") and request.user.is_staff:
        return redirect(request.get_full_path())  # the user has logged in on another tab
    words = _(
        "The form was out of date, or the browser keeps no cookies. Nothing was done. "
        "Open its page again. If this lasts, have ADMIN_URL checked."
    )
    return _page(403, _("Not sent"), words)


def _page(status: int, title: str, words: str) -> HttpResponse:
    """Render an error without the request, so that no database is needed."""
    html = render_to_string("console/error.html", {"title": title, "words": words})
    return HttpResponse(html, status=status)
