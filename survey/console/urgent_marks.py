"""The page on which an operator marks a form's urgent answers."""

import hashlib
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from inbox.access import audit, permissions
from inbox.console.pages import form_page
from survey.models import Form, Questionnaire
from survey.questions.items import Definition


class Marks(forms.Form):
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    urgent = forms.MultipleChoiceField(
        label="A patient who gives one of these sees the emergency contact, and the result says "
        "urgent",
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )


@transaction.atomic
def show(request: HttpRequest, pk: int) -> HttpResponse:
    permissions.require(request, "survey.change_form")
    # Under the lock that an import takes.
    forms_with_questions = Form.objects.exclude(questionnaire=None).select_for_update(no_key=True)
    form = get_object_or_404(forms_with_questions, pk=pk)
    version: Any = form.questionnaire
    as_it_stands = _fingerprint(version)
    is_as_chosen = set(request.POST.getlist("urgent")) == set(version.urgent_answers)
    if request.POST.get("seen", as_it_stands) != as_it_stands and not is_as_chosen:
        words = "Nothing was saved: the questions or their marks have changed since you saw them."
        messages.warning(request, f"{words} This is how they stand now.")
        return redirect("admin:mark_urgent", pk)

    initial = {"seen": as_it_stands, "urgent": version.urgent_answers}
    marks = Marks(request.POST or None, initial=initial)
    marks.fields["urgent"].choices = _choices(version)  # type: ignore[attr-defined]
    if not marks.is_valid():
        return form_page(request, f"Urgent answers of {form.code}, {version}", marks, "Save")
    page = reverse("admin:survey_form_change", args=[pk])
    if not is_as_chosen:
        version.urgent_answers = marks.cleaned_data["urgent"]
        version.save(update_fields=["urgent_answers"])
        detail = f"{form.code}: {', '.join(version.urgent_answers) or 'none'}"
        audit.record(audit.web_user(request), "mark urgent answers", detail, page=page)
    messages.success(request, f"{len(version.urgent_answers)} answer(s) are urgent.")
    return redirect(page)


def _fingerprint(version: Questionnaire) -> str:
    return hashlib.sha256(repr((version.pk, sorted(version.urgent_answers))).encode()).hexdigest()


def _choices(version: Questionnaire) -> list[tuple[str, list[tuple[str, str]]]]:
    by_question: dict[str, list[tuple[str, str]]] = {}
    for key, (item, option) in Definition.model_validate(version.definition).markable().items():
        by_question.setdefault(item.text, []).append((key, option.label))
    return list(by_question.items())
