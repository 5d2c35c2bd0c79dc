"""Importing a form's questions in the admin, and what its page says of them."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html_join
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console import dashboard
from inbox.console.pages import form_page
from inbox.phrases import phrase, worded
from survey.catalogue import faulty_versions, versions
from survey.models import Form, Questionnaire
from survey.questions.importing import files, report
from survey.questions.importing.faults import UnusableQuestionnaire

WHICH_TOTAL = gettext_lazy(
    "Nothing was imported yet. The file has weights, but no total. If you choose the sum: "
    "{summed} Is that how this instrument is scored? An EQ-5D, for example, is not. "
    "Choose the sum or none, or name the questions to sum. Then choose the file again."
)


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class QuestionsUpload(forms.Form):
    file = forms.FileField(
        label=gettext_lazy("File"), help_text=gettext_lazy("A FHIR R4 Questionnaire, as JSON.")
    )
    value_sets = forms.Field(
        label=gettext_lazy("Value sets"),
        required=False,
        widget=SeveralFiles,
        help_text=gettext_lazy(
            "Only if its options stand in other files: ValueSets, CodeSystems or a Bundle."
        ),
    )
    total_rule = forms.ChoiceField(
        label=gettext_lazy("Total score"),
        required=False,
        choices=[
            ("", gettext_lazy("As the file says, or as in the version before")),
            ("sum", gettext_lazy("The sum of the weights")),
            ("none", gettext_lazy("None: the weights are not meant to be summed")),
        ],
    )
    total = forms.CharField(
        label=gettext_lazy("Total score's linkId"),
        required=False,
        help_text=gettext_lazy("Only if the file has such an item and does not mark it."),
    )
    sum_of = forms.CharField(
        label=gettext_lazy("Questions that the total sums"),
        required=False,
        help_text=gettext_lazy(
            "Their linkIds, or their group's, with commas between. "
            "Needed if only some count, or if the file computes its total in CQL."
        ),
    )
    hold = forms.BooleanField(
        label=gettext_lazy("Preview it before patients get it"), required=False
    )

    def clean(self) -> None:
        if self.cleaned_data.get("total") and self.cleaned_data.get("total_rule"):
            self.add_error("total", _("Name an item or choose a total above, but not both."))
        if self.cleaned_data.get("sum_of") and self.cleaned_data.get("total_rule") == "none":
            self.add_error("sum_of", _("Name questions to sum or choose no total, but not both."))


def summary(form: Form) -> str:
    context: dict[str, Any] = {"form": form}
    if live := form.questionnaire:
        context["report"] = [
            *faulty_versions.refusals_of(live),
            *_describe(live),
        ]
    if form.pk and (waiting := form.waiting_version()):
        context["waiting"] = waiting
        context["waiting_report"] = [*versions.changed_marks(live, waiting), *_describe(waiting)]
    return render_to_string("survey/questions.html", context)


def _describe(version: Questionnaire) -> list[str]:
    questions = version.questions
    return [
        *report.describe(questions, version.urgent_answers),
        *report.describe_review(questions, version.review_answers, version.unreviewed_texts),
    ]


def banners() -> Iterator[dashboard.Banner]:
    for pk, fault in faulty_versions.faulty_forms():
        yield dashboard.Banner("bad", worded(fault), reverse("admin:survey_form_change", args=[pk]))


def import_page(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, "survey.change_form")
    form = get_object_or_404(Form, pk=pk)
    upload = QuestionsUpload(request.POST or None, request.FILES or None)
    if upload.is_valid():
        try:
            lines = _import(form, upload.cleaned_data)
        except UnusableQuestionnaire as error:
            upload.add_error("file", forms.ValidationError([*map(worded, error.args)]))
        except versions.TotalUndecided as undecided:
            upload.add_error("total_rule", WHICH_TOTAL.format(summed=worded(undecided.args[0])))
        else:
            audit.record(audit.web_user(request), phrase("import questionnaire"), lines[0])
            level = messages.WARNING if form.waiting_version() else messages.SUCCESS
            report_html = format_html_join("", "{}<br>", ([worded(line)] for line in lines))
            messages.add_message(request, level, report_html)
            if form.questionnaire is None and form.waiting_version():
                return redirect("admin:make_live", pk)
            return redirect("admin:survey_form_change", pk)
    return form_page(
        request, _("New questions for {form}").format(form=form.code), upload, _("Import")
    )


def _import(form: Form, given: dict[str, Any]) -> list[str]:
    beside = given["value_sets"] or []
    return versions.import_questionnaire(
        form,
        given["file"].read(),
        given["total"],
        total_rule=given["total_rule"],
        sum_of=[given["sum_of"]] if given["sum_of"] else [],
        hold=given["hold"],
        is_interactive=True,
        supplied=[each for file in beside for each in files.terminology_in(file.read(), file.name)],
    )
