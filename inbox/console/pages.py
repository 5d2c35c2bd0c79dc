from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse


def page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """A screen of our own, in the admin's frame."""
    request.current_app = admin.site.name
    context = {**admin.site.each_context(request), "title": title, **context}
    return TemplateResponse(request, template, context)


def form_page(request: HttpRequest, title: str, form: Any, verb: str) -> HttpResponse:
    return page(request, "console/form.html", title, form=form, verb=verb)
