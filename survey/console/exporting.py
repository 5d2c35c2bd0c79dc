"""The screen that exports a form's answers."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console import downloads
from inbox.console.pages import ReasonForm, day_field, page
from survey.console import access
from survey.models import Form, Plan
from survey.reporting.export.columns import Unexportable
from survey.reporting.export.table import ConsentNeeded, Table

IDENTIFIERS = "survey.export_identifiers"
# The values of the field `basis`. A consent's code follows CONSENT.
CONSENT, NO_CONSENT = "consent ", "none"


class ExportForm(ReasonForm):
    field_order = ["form", "plan", "since", "until", "ending", "identifiers"]

    form = forms.ModelChoiceField(Form.objects.all(), label=gettext_lazy("Form"), required=False)
    plan = forms.ModelChoiceField(
        Plan.objects.all(),
        label=gettext_lazy("Or a plan, with a row for each patient"),
        required=False,
    )
    since = day_field(label=gettext_lazy("Registered since"))
    until = day_field(label=gettext_lazy("Registered until"))
    ending = forms.ChoiceField(
        label=gettext_lazy("File"),
        initial="xlsx",
        choices=[
            ("xlsx", gettext_lazy("xlsx, for a spreadsheet, with the codebook")),
            ("csv", "CSV"),
        ],
        widget=forms.RadioSelect,
    )
    identifiers = forms.BooleanField(
        label=gettext_lazy("Add the patients' names and numbers"), required=False
    )
    basis = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, request: HttpRequest) -> None:
        chosen = {name: request.GET.get(name) for name in ("form", "plan")}
        super().__init__(request.POST or None, initial=chosen)
        if not Plan.objects.exists():
            del self.fields["plan"]
        if not request.user.has_perm(IDENTIFIERS):
            del self.fields["identifiers"]
        self.fields["reason"].required = "codebook" not in request.POST  # it names no patient

    def clean(self) -> None:
        is_one = bool(self.cleaned_data.get("form")) != bool(self.cleaned_data.get("plan"))
        if not is_one and not self.has_error("form"):
            self.add_error("form", _("Choose a form or a plan, but not both."))

    def ask_for_basis(self, why: ConsentNeeded) -> None:
        """Offer the consents. Once a form is validated, Django would still show the old field."""
        words = _("{title} ({code}): leave out those who have not given it")
        choices = [
            (CONSENT + code, words.format(title=title, code=code))
            for code, title in sorted(why.titles.items())
        ]
        self.fields["basis"] = forms.ChoiceField(
            label=_("The consent that this export rests on"),
            choices=[*choices, (NO_CONSENT, _("No consent applies: leave out nobody"))],
            error_messages={"required": str(why)},
            widget=forms.RadioSelect,
        )


def show(request: HttpRequest) -> HttpResponseBase:
    permissions.require(request, "survey.export_responses")
    if "identifiers" in request.POST:
        permissions.require(request, IDENTIFIERS)
    choices = ExportForm(request)
    if choices.is_valid():
        try:
            return _download(request, choices.cleaned_data)
        except ConsentNeeded as why:
            choices = ExportForm(request)
            choices.ask_for_basis(why)
        except Unexportable as why:
            choices.add_error(None, str(why))
    own = ", ".join(group.full_name for group in access.departments_of(request.user))
    return page(request, "survey/export.html", _("Export answers"), form=choices, departments=own)


def _download(request: HttpRequest, given: dict[str, Any]) -> HttpResponseBase:
    with_identifiers, own = given.get("identifiers", False), access.departments_of(request.user)
    table = Table(
        given["form"] or given["plan"], with_identifiers, given["since"], given["until"], own
    )
    name = f"{slugify(table.code, allow_unicode=True)[:50]}-{timezone.localdate()}"
    if "codebook" in request.POST:
        return downloads.stream_file(f"{name}.codebook.csv", table.codebook_as_csv())
    basis = given["basis"]
    _count, parts = table.export(
        given["ending"],
        audit.web_user(request),
        given["reason"],
        resting_on=[basis.removeprefix(CONSENT)] if basis.startswith(CONSENT) else [],
        no_consent_applies=basis == NO_CONSENT,
    )
    return downloads.stream_file(f"{name}.{given['ending']}", parts)
