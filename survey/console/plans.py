"""The screens that list plans, make and change one, and import several from a spreadsheet."""

from base64 import b64decode, b64encode
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path
from django.utils import timezone
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.failures import offer_requeue
from inbox.console.pages import page
from inbox.phrases import joined, phrase, worded
from inbox.text import tables
from inbox.text.cells import UnreadableFile
from survey.catalogue import missing
from survey.console import access
from survey.console.plan_forms import PlanForm
from survey.models import Plan, TimePoint
from survey.plans import calendar, editing, files, upkeep
from survey.plans.editing import Proposal

MOST_PREVIEWED = 60
MOST_UPLOADED_BYTES = 2**17  # the file comes back in the form that confirms it


class PlansUpload(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File"),
        help_text=gettext_lazy(
            "CSV or xlsx, with a row for each time point. The headings are planCd, timepoint, "
            "formCd and after, and if you like validDays, every, until, title and event."
        ),
    )
    encoding = forms.ChoiceField(label=gettext_lazy("Encoding"), choices=tables.ENCODINGS)


@admin.register(Plan)
class PlanAdmin(admin.ModelAdmin):
    list_display = ["code", "title", "time_points", "patients"]
    search_fields = ["code", "title"]
    actions = None
    change_list_template = "survey/plan_list.html"

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    @admin.display(description=gettext_lazy("Time points"))
    def time_points(self, plan: Plan) -> str:
        return ", ".join(plan.time_points.values_list("name", flat=True))

    @admin.display(description=gettext_lazy("Patients on it"))
    def patients(self, plan: Plan) -> int:
        return upkeep.running().filter(plan=plan, update_at__isnull=False).count()

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(_import)
        return [path("import/", view, name="import_plans"), *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        permissions.require(request, "survey.add_plan")
        return _edit(request, None)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        is_change = request.method == "POST"
        permissions.require(request, "survey.change_plan" if is_change else "survey.view_plan")
        pk = int(object_id) if object_id.isdecimal() else 0
        return _edit(request, get_object_or_404(Plan, pk=pk))


def _edit(request: HttpRequest, plan: Plan | None) -> HttpResponse:
    form = PlanForm(request.POST or None, plan, request.GET.get("code", ""))
    context: dict[str, Any] = {"form": form, "plan": plan}
    if form.is_valid():
        proposal = form.proposal
        effect = editing.find_effect(proposal)
        has_seen = not effect.patients or request.POST.get("seen") == form.fingerprint()
        if "save" in request.POST and has_seen:
            _save(request, [proposal])
            return redirect("admin:survey_plan_changelist")
        context |= _preview(proposal.points, form.cleaned_data["example"])
        context |= {
            "seen": form.fingerprint(),
            "is_unsaved": "save" in request.POST,
            "effect": [*effect.summary(), *_orders_named(request, effect)] if plan else [],
            "cautions": list(editing.find_cautions(proposal)),
        }
    elif plan and not form.is_bound:
        context |= _preview(plan.time_points.select_related("form"), timezone.localdate())
    title = _("Plan {code}").format(code=plan.code) if plan else _("New plan")
    return page(request, "survey/plan.html", title, **context)


def _preview(points: Iterable[TimePoint], day: date) -> dict[str, Any]:
    """A window that the hospital's terms decide is previewed as one of no length."""
    event_at = timezone.make_aware(datetime.combine(day, time(9)))
    slots = calendar.slots_of(points, event_at, valid_for=timedelta())
    shown = slots if len(slots) <= MOST_PREVIEWED else [*slots[: MOST_PREVIEWED - 1], slots[-1]]
    return {"event_at": event_at, "slots": shown, "unlisted": len(slots) - len(shown)}


def _orders_named(request: HttpRequest, effect: editing.Effect) -> list[str]:
    """A user with departments is told only how many, since a plan may serve other departments."""
    return [] if access.departments_of(request.user) else effect.name_orders()


def _import(request: HttpRequest) -> HttpResponse:
    permissions.require(request, "survey.add_plan", "survey.change_plan")
    title, is_confirmed = _("Import plans"), "checked" in request.POST
    upload = PlansUpload(None if is_confirmed else request.POST or None, request.FILES or None)
    if not (is_confirmed or upload.is_valid()):
        return page(request, "survey/import_plans.html", title, form=upload)
    try:
        data = _uploaded_bytes(request, is_confirmed)
        encoding = request.POST.get("encoding", "")
        proposals, lines = files.read(data, encoding)
    except UnreadableFile as error:
        messages.error(request, worded(joined(" ", [str(error), phrase("Nothing was imported.")])))
        return redirect("admin:import_plans")
    if is_confirmed:
        _save(request, proposals)
        return redirect("admin:survey_plan_changelist")
    for proposal in proposals:
        effect = editing.find_effect(proposal)
        lines += [*editing.foretell(proposal, effect), *_orders_named(request, effect)]
        lines += editing.find_cautions(proposal)
    carried = {"checked": b64encode(data).decode(), "encoding": encoding}
    return page(request, "survey/import_plans.html", title, lines=lines, carried=carried)


def _uploaded_bytes(request: HttpRequest, is_confirmed: bool) -> bytes:
    if is_confirmed:
        try:
            return b64decode(request.POST["checked"])
        except ValueError:
            raise UnreadableFile(phrase("The file is empty.")) from None
    data: bytes = request.FILES["file"].read(MOST_UPLOADED_BYTES + 1)  # type: ignore[union-attr]
    if len(data) > MOST_UPLOADED_BYTES:
        size = MOST_UPLOADED_BYTES // 2**10
        raise UnreadableFile(phrase("The file is over {size} KiB. Use import_plans.", size=size))
    return data


@transaction.atomic
def _save(request: HttpRequest, proposals: list[Proposal]) -> None:
    for proposal in proposals:
        report, _effect = editing.save(proposal, audit.web_user(request))
        lines = map(worded, [*report, *editing.find_cautions(proposal)])
        messages.success(request, format_html_join("", "{}<br>", ([line] for line in lines)))
    offer_requeue(request, [missing.form(proposal.code) for proposal in proposals])
