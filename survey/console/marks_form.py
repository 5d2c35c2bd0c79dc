"""The fields in which an operator marks answers as urgent, or for review."""

import hashlib
from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.phrases import worded
from survey.models import Questionnaire
from survey.questions.marks import own_words
from survey.questions.marks.thresholds import parse_mark
from survey.questions.marks.urgency import Markable, UnknownMark

Choices = dict[str, list[str]]  # by the version's column
COLUMNS = ("urgent_answers", "review_answers", "unreviewed_texts")


def _tick_boxes(label: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label, widget=forms.CheckboxSelectMultiple, required=False
    )


def _lines(label: Any) -> forms.CharField:
    return forms.CharField(label=label, required=False, widget=forms.Textarea({"rows": 3}))


class MarksForm(forms.Form):
    seen = forms.CharField(required=False, widget=forms.HiddenInput)
    urgent = _tick_boxes(
        gettext_lazy(
            "A patient who gives one of these sees the emergency contact, staff are called to a "
            "follow-up, and the result says urgent"
        )
    )
    thresholds = _lines(gettext_lazy("Thresholds"))
    review = _tick_boxes(
        gettext_lazy("These put a response on the department's list for the next working day")
    )
    review_numbers = _lines(gettext_lazy("Numbers for review"))
    unreviewed = _tick_boxes(
        gettext_lazy("Free text goes on that list too. Tick what nobody needs to read")
    )

    def __init__(self, data: Any, version: Questionnaire) -> None:
        self._definition, markable = version.questions, Markable(version.questions)
        self._stored = {column: sorted(getattr(version, column)) for column in COLUMNS}
        initial = {
            "urgent": version.urgent_answers,
            "thresholds": "\n".join(filter(markable.threshold, version.urgent_answers)),
            "review": version.review_answers,
            "review_numbers": "\n".join(filter(markable.threshold, version.review_answers)),
            "unreviewed": version.unreviewed_texts,
            "seen": hashlib.sha256(repr((version.pk, self._stored)).encode()).hexdigest(),
        }
        super().__init__(data, initial=initial)
        by_question: dict[str, list[tuple[str, str]]] = {}
        for key, (item, option) in markable.options.items():
            words = worded(option.words) if item.kind == "boolean" else option.words
            by_question.setdefault(item.label, []).append((key, words))
        texts = own_words.text_questions(version.questions)
        fields: Any = self.fields
        fields["urgent"].choices = fields["review"].choices = list(by_question.items())
        fields["unreviewed"].choices = [(name, texts[name].label) for name in reversed(texts)]
        if not texts:
            del fields["unreviewed"]
        for name in ("thresholds", "review_numbers"):
            if markable.numbers:
                fields[name].help_text = escape(_help_on_numbers(markable))
            else:
                del fields[name]

    def clean_thresholds(self) -> list[str]:
        return self._parse(self.cleaned_data["thresholds"])

    def clean_review_numbers(self) -> list[str]:
        return self._parse(self.cleaned_data["review_numbers"])

    def _parse(self, text: str) -> list[str]:
        try:
            return [
                parse_mark(self._definition, line) for line in filter(str.strip, text.splitlines())
            ]
        except UnknownMark as error:
            raise forms.ValidationError(worded(str(error))) from None

    def chosen(self) -> Choices | None:
        """What was ticked or typed, or None if the form is not valid."""
        if not self.is_valid():
            return None
        given = self.cleaned_data
        urgent = given["urgent"] + given.get("thresholds", [])
        review = given["review"] + given.get("review_numbers", [])
        lists = (urgent, review, given.get("unreviewed", []))
        return {name: list(dict.fromkeys(each)) for name, each in zip(COLUMNS, lists, strict=True)}

    def is_stored(self, chosen: Choices) -> bool:
        return {column: sorted(each) for column, each in chosen.items()} == self._stored

    def is_outdated(self) -> bool:
        return self.is_bound and self.data.get("seen") != self.initial["seen"]


def _help_on_numbers(markable: Markable) -> str:
    total = _("the total")
    numbers = (
        f"{name} ({item.label if item else total})" for name, item in markable.numbers.items()
    )
    words = _(
        "One a line, as in {name}>=8. {name}+2 is a rise of 2 or more on the patient's previous or "
        "first answer, and {name}-2 a fall. The numbers: {numbers}."
    )
    return words.format(name=next(iter(markable.numbers)), numbers="; ".join(numbers))
