"""The screen that gives out a link and its QR code, to answer with help."""

import segno
from django import forms
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.phrases import worded
from survey.console import access, timeline
from survey.links import helped_links, tokens


def _enterers() -> list[tuple[str, object]]:
    return [(key, capfirst(worded(words))) for key, words in helped_links.ENTERERS.items()]


class EntererForm(forms.Form):
    entered_by = forms.ChoiceField(
        label=gettext_lazy("Who will enter the answers"),
        choices=_enterers,
        widget=forms.RadioSelect,
        help_text=gettext_lazy("The response records this, with your name."),
    )


def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, "survey.view_assignment", "survey.help_to_answer")
    survey = access.survey_or_404(request, pk)
    form = EntererForm(request.POST or None)
    context: dict[str, object] = {"form": form}
    try:
        helped_links.require_answerable(survey)
        if form.is_valid():
            actor = audit.web_user(request)
            token, link = helped_links.issue(survey, form.cleaned_data["entered_by"], actor)
            url = tokens.url_of(token)
            if "here" in request.POST:
                auth.logout(request)  # the patient is about to hold this device
                return redirect(url)
            code = segno.make_qr(url).svg_data_uri(scale=8, light="#fff")
            context = {"link": link, "url": url, "qr_code": code}
    except helped_links.Unanswerable as why:
        messages.warning(request, str(why))
        return redirect("admin:timeline", survey.subject)
    title = _("Answer survey {number} with help").format(number=survey.number)
    return page(
        request,
        "survey/helping.html",
        title,
        **context,
        **timeline.masked_context(survey.subject, survey),
    )
