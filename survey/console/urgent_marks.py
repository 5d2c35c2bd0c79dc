"""The pages on which an operator marks urgent answers, and lets a waiting version go live."""

import hashlib
from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, ngettext

from inbox.access import audit, permissions
from inbox.console.pages import page
from inbox.phrases import joined, phrase, worded
from survey.alerting import vitals
from survey.catalogue import versions
from survey.console import preview
from survey.models import Form, Questionnaire
from survey.questions.marks.thresholds import parse_mark
from survey.questions.marks.urgency import Markable, UnknownMark

PREVIEW = "preview"  # the button that tries the marks as they are ticked, and saves nothing
CHANGED = gettext_lazy(
    "Nothing was saved: the questions or their marks have changed since you saw them. "
    "This is how they stand now."
)


class MarksForm(forms.Form):
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    urgent = forms.MultipleChoiceField(
        label=gettext_lazy(
            "A patient who gives one of these sees the emergency contact, staff are called to a "
            "follow-up, and the result says urgent"
        ),
        widget=forms.CheckboxSelectMultiple,
        required=False,
    )
    thresholds = forms.CharField(
        label=gettext_lazy("Thresholds"), required=False, widget=forms.Textarea({"rows": 3})
    )

    def __init__(self, data: Any, version: Questionnaire) -> None:
        self._definition, markable = version.questions, Markable(version.questions)
        marks = version.urgent_answers
        thresholds = [mark for mark in marks if markable.threshold(mark)]
        fingerprint = hashlib.sha256(repr((version.pk, sorted(marks))).encode()).hexdigest()
        initial = {"urgent": marks, "thresholds": "\n".join(thresholds), "seen": fingerprint}
        super().__init__(data, initial=initial)
        by_question: dict[str, list[tuple[str, str]]] = {}
        for key, (item, option) in markable.options.items():
            words = worded(option.words) if item.kind == "boolean" else option.words
            by_question.setdefault(item.label, []).append((key, words))
        self.fields["urgent"].choices = list(by_question.items())  # type: ignore[attr-defined]
        if markable.numbers:
            self.fields["thresholds"].help_text = escape(_help_on_thresholds(markable))
        else:
            del self.fields["thresholds"]

    def clean_thresholds(self) -> list[str]:
        lines = filter(str.strip, self.cleaned_data["thresholds"].splitlines())
        try:
            return [parse_mark(self._definition, line) for line in lines]
        except UnknownMark as error:
            raise forms.ValidationError(worded(str(error))) from None

    def chosen(self) -> list[str] | None:
        """The marks that were ticked or typed, or None if the form is not valid."""
        if not self.is_valid():
            return None
        marks = self.cleaned_data["urgent"] + self.cleaned_data.get("thresholds", [])
        return list(dict.fromkeys(marks))

    def is_outdated(self) -> bool:
        return self.is_bound and self.data.get("seen") != self.initial["seen"]


@transaction.atomic
def show(request: HttpRequest, pk: int) -> HttpResponse:
    form = _lock_form(request, Form.objects.exclude(questionnaire=None), pk)
    version: Any = form.questionnaire
    marks = MarksForm(request.POST or None, version)
    chosen = marks.chosen()
    is_as_chosen = chosen is not None and set(chosen) == set(version.urgent_answers)
    if marks.is_outdated() and not is_as_chosen:
        messages.warning(request, CHANGED)
        return redirect("admin:mark_urgent", pk)
    if chosen is None:
        return _page(request, version, marks, _("Save"))
    if PREVIEW in request.POST:
        return redirect(preview.url_of(version, chosen))
    if not is_as_chosen:
        before = version.urgent_answers
        _save(request, version, chosen, phrase("mark urgent answers"), form.code)
        versions.pass_on_marks(version, before)
    count = len(version.urgent_answers)
    outcome = ngettext("{count} answer is urgent.", "{count} answers are urgent.", count)
    messages.success(request, outcome.format(count=count))
    return redirect(_page_of(pk))


@transaction.atomic
def confirm(request: HttpRequest, pk: int) -> HttpResponse:
    form = _lock_form(request, Form.objects.all(), pk)
    version = form.waiting_version()
    if version is None:
        messages.info(request, _("No version of this form is waiting."))
        return redirect(_page_of(pk))
    marks = MarksForm(request.POST or None, version)
    if marks.is_outdated():
        messages.warning(request, CHANGED)
        return redirect("admin:make_live", pk)
    chosen = marks.chosen()
    if chosen is None:
        notes = versions.changed_marks(form.questionnaire, version)
        return _page(request, version, marks, _("Confirm, and make it live"), notes)
    if PREVIEW in request.POST:
        return redirect(preview.url_of(version, chosen))
    which = joined(", ", [form.code, str(version)])
    _save(request, version, chosen, phrase("make version live"), which)
    versions.make_live(form, version)
    outcome = _("Form {form} is now at version {number}.")
    messages.success(request, outcome.format(form=form.code, number=version.version))
    return redirect(_page_of(pk))


def _lock_form(request: HttpRequest, among: Any, pk: int) -> Form:
    """Get the form under the lock that an import takes, if the user may change it."""
    permissions.require(request, "survey.change_form")
    form: Form = get_object_or_404(among.select_for_update(no_key=True), pk=pk)
    return form


def _save(
    request: HttpRequest, version: Questionnaire, marks: list[str], action: str, what: str
) -> None:
    version.urgent_answers = marks
    version.save(update_fields=["urgent_answers"])
    detail = joined(": ", [what, ", ".join(marks) or phrase("none")])
    page = audit.Page(_page_of(version.form_id), what)
    audit.record(audit.web_user(request), action, detail, page=page)
    for warning in vitals.warnings_about(version.form, marks):
        messages.warning(request, worded(warning))


def _page(
    request: HttpRequest,
    version: Questionnaire,
    marks: MarksForm,
    verb: str,
    notes: Sequence[str] = (),
) -> HttpResponse:
    title = _("Urgent answers of {form}, version {number}").format(
        form=version.form.code, number=version.version
    )
    context = {"form": marks, "verb": verb, "notes": notes, "version": version}
    return page(request, "survey/urgent_marks.html", title, **context)


def _help_on_thresholds(markable: Markable) -> str:
    total = _("the total")
    numbers = (
        f"{name} ({item.label if item else total})" for name, item in markable.numbers.items()
    )
    return _("One a line, as in {example}. The numbers: {numbers}.").format(
        example=f"{next(iter(markable.numbers))}>=8", numbers="; ".join(numbers)
    )


def _page_of(pk: int) -> str:
    return reverse("admin:survey_form_change", args=[pk])
