from datetime import date
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _

from inbox.phrases import phrase, worded
from inbox.text import dates


class Barred(Exception):
    """Raised inside any screen, to show another page in its place."""

    def __init__(self, response: HttpResponse) -> None:
        self.response = response


def _reason_field(min_length: int | None = None) -> forms.CharField:
    help_text = _("It goes into the audit log, under your name.")
    return forms.CharField(
        label=_("Reason"), min_length=min_length, max_length=500, help_text=help_text
    )


class ReasonForm(forms.Form):
    reason = _reason_field()


class RevealForm(forms.Form):
    reason = _reason_field(min_length=2)


class _DayField(forms.DateField):
    def to_python(self, value: Any) -> date | None:
        if not str(value or "").strip():
            return None
        try:
            return dates.read_day(str(value))
        except dates.UnreadableDate as error:
            words = phrase("This {fault}.", fault=error.fault)
            raise forms.ValidationError(worded(words)) from None


def day_field(**options: Any) -> forms.DateField:
    return _DayField(required=False, widget=forms.DateInput({"type": "date"}), **options)


def page(request: HttpRequest, template: str, title: str, **context: Any) -> HttpResponse:
    """A screen of our own, in the admin's frame."""
    request.current_app = admin.site.name
    context = {**admin.site.each_context(request), "title": title, **context}
    return TemplateResponse(request, template, context)


def form_page(request: HttpRequest, title: str, form: Any, verb: str) -> HttpResponse:
    return page(request, "console/form.html", title, form=form, verb=verb)
