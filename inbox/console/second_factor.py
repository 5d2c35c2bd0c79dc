"""The screens on which users give a code, and look after their own second factor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import segno
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit
from inbox.console.pages import page
from inbox.logins import codes, factors, sessions
from inbox.logins.models import SecondFactor


class CodeField(forms.CharField):
    def widget_attrs(self, widget: forms.Widget) -> dict[str, Any]:
        return {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}


class CurrentCode(forms.Form):
    code = CodeField(
        label=gettext_lazy("Authentication code"),
        help_text=gettext_lazy("The 6 digits in your authenticator app, or a recovery code."),
    )


class NewApp(forms.Form):
    new_code = CodeField(
        label=gettext_lazy("Code from the new entry in the app"),
        widget=forms.TextInput({"inputmode": "numeric"}),
    )
    code = CodeField(label=gettext_lazy("Code from the old phone, or a recovery code"))

    def __init__(self, data: Any, secret: bytes, is_moving: bool) -> None:
        super().__init__(data)
        self.secret = secret
        if not is_moving:
            del self.fields["code"]

    def clean_new_code(self) -> int:
        step = codes.find_step(self.secret, self.cleaned_data["new_code"])
        if step is None:
            raise forms.ValidationError(
                _("That code does not fit this QR code. Check that the phone's clock is right.")
            )
        return step


def ask_for_code(request: HttpRequest) -> HttpResponse:
    factor = factors.find(_user(request))
    if not factor or request.session.get(sessions.PASSED):
        return HttpResponseRedirect(_next(request))
    form = CurrentCode(request.POST or None)
    form.fields["code"].widget.attrs["autofocus"] = True
    if form.is_valid():
        with _refusal_shown_on(form):
            factors.spend(factor, form.cleaned_data["code"], audit.web_user(request))
            sessions.note_factor(request, factor)
            if codes.is_for_recovery(form.cleaned_data["code"]):
                _tell_of_codes_left(request, factor)
            return HttpResponseRedirect(_next(request))
    return page(request, "logins/code.html", _("Second factor"), form=form, has_permission=False)


def show(request: HttpRequest) -> HttpResponse:
    factor, actor = factors.find(_user(request)), audit.web_user(request)
    if not factor:
        return redirect("admin:second_factor_set_up")
    form, may_turn_off = CurrentCode(request.POST or None), not settings.ENV.REQUIRE_SECOND_FACTOR
    if "turn_off" in request.POST and not may_turn_off:
        messages.error(request, _("A second factor is required here, so it cannot be turned off."))
        return redirect("admin:second_factor")
    if form.is_valid():
        with _refusal_shown_on(form):
            factors.spend(factor, form.cleaned_data["code"], actor)
            if "turn_off" in request.POST:
                return _turn_off(request, factor)
            return _show_once(request, factors.renew_recovery_codes(factor, actor))
    return page(
        request,
        "logins/second_factor.html",
        _("Second factor"),
        form=form,
        left=len(factor.recovery_keys),
        may_turn_off=may_turn_off,
    )


def set_up(request: HttpRequest) -> HttpResponse:
    """Enrol a first phone or a new phone. The old phone works until the new one gives a code."""
    user = _user(request)
    old = factors.find(user)
    if request.method == "POST" and sessions.ENROLMENT not in request.session:
        return redirect("admin:second_factor")  # the page of recovery codes was reloaded
    if old and "next" in request.GET:
        return HttpResponseRedirect(_next(request))  # the user has enrolled in another tab
    secret = sessions.offered_secret(request)
    form = NewApp(request.POST or None, secret, is_moving=bool(old))
    if form.is_valid():
        step, actor = form.cleaned_data["new_code"], audit.web_user(request)
        with _refusal_shown_on(form):
            if old:
                factors.spend(old, form.cleaned_data["code"], actor)
            factor, recovery_codes = factors.enrol(user, secret, step, actor, replacing=old)
            sessions.note_factor(request, factor)
            return _show_once(request, recovery_codes)

    is_owed = settings.ENV.REQUIRE_SECOND_FACTOR and not old
    qr_code = segno.make_qr(codes.key_to_scan(secret, user.get_username()))
    return page(
        request,
        "logins/set_up.html",
        _("Move to a new phone") if old else _("Set up a second factor"),
        form=form,
        qr_code=qr_code.svg_data_uri(scale=5, light="#fff"),
        key=codes.key_to_type(secret),
        is_moving=bool(old),
        has_permission=not is_owed,
    )


@contextmanager
def _refusal_shown_on(form: forms.Form) -> Iterator[None]:
    try:
        yield
    except factors.Refused as why:
        form.add_error("code" if "code" in form.fields else None, str(why))


def _turn_off(request: HttpRequest, factor: SecondFactor) -> HttpResponse:
    factors.turn_off(factor, audit.web_user(request))
    sessions.note_factor(request, None)
    messages.success(request, _("Your second factor is off. Your password alone logs you in."))
    return redirect("admin:index")


def _tell_of_codes_left(request: HttpRequest, factor: SecondFactor) -> None:
    factor.refresh_from_db()
    words = _(
        "You used a recovery code, and have {count} left. If your phone is lost, move to a new "
        "one under “Second factor”."
    )
    messages.warning(request, words.format(count=len(factor.recovery_keys)))


def _show_once(request: HttpRequest, recovery_codes: list[str]) -> HttpResponse:
    title = _("Recovery codes")
    return page(
        request, "logins/recovery_codes.html", title, codes=recovery_codes, next=_next(request)
    )


def _next(request: HttpRequest) -> str:
    wanted = request.GET.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, None)
    return wanted if is_ours and wanted.isprintable() else reverse("admin:index")


def _user(request: HttpRequest) -> User:
    return cast(User, request.user)
