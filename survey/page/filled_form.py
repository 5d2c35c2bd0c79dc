"""One version of a form as a patient has filled it in, and what follows from the answers."""

import hashlib
import json
import re
from functools import cached_property
from typing import Any

from django.http import HttpRequest, QueryDict

from survey.links import drafts
from survey.links.drafts import Fields
from survey.models import Draft, Questionnaire, Response
from survey.page import field_sizes
from survey.page.language import Language
from survey.questions.answering import judging
from survey.questions.answering.judging import BESIDE
from survey.questions.answering.sheet import Sheet
from survey.questions.items import Item
from survey.questions.marks import findings
from survey.questions.marks.urgency import Baseline, Markable

AUTOSAVE, SAVE, END = "autosave", "save", "end"  # a post with one of these fields is not a Send
CONTINUE = "continue"  # the value of SAVE that leads from the consents to the questions


class FilledForm:
    """The page's fields, merged with the draft if a `draft` is given.

    A page posts two hidden fields beside the answers. `base` has a digest of each field as the page
    last saw it in the draft, so that an older tab changes only what was changed in that tab. `told`
    names the blank questions that the page has already pointed out.
    """

    def __init__(
        self,
        request: HttpRequest,
        version: Questionnaire,
        marks: list[str],
        consents: list[dict[str, Any]],
        draft: Fields | None = None,
        baselines: dict[str, Baseline] | None = None,
    ) -> None:
        self.request = request
        self.version = version
        self.marks = marks
        self.markable = Markable(version.questions, baselines or {})
        self.language = Language.choose(request, version.questions)
        self.items = version.questions.by_link_id()
        self.names = judging.field_names(version.questions)
        self.consents = {f"consent{position}": each for position, each in enumerate(consents)}
        beside = [name + BESIDE for name in self.names.values()]
        known = {Draft.PROXY, *self.consents, *self.names.values(), *beside}

        post = request.POST
        self.is_autosave = AUTOSAVE in post
        self.is_send = request.method == "POST" and not post.keys() & {AUTOSAVE, SAVE, END}
        self.demands_consent = self.is_send or post.get(SAVE) == CONTINUE
        self.is_from_the_page = any(name in post for name in ("version", AUTOSAVE, *known))
        self.told = known & set(post.get("told", "").split())
        self.on_the_page = _read_fields(post, known)
        self.changes = _find_changes(self.on_the_page, post.get("base", ""), known)
        if draft == {}:
            # Another tab may have deleted the draft by withdrawing a consent. This page's answers
            # are then all new, but its unchanged tick must not give the consent again.
            for name in self.on_the_page.keys() - self.consents.keys():
                self.changes[name] = self.on_the_page[name]
        self._is_a_draft = draft is not None
        self.fields = self.on_the_page
        if draft is not None:
            self.fields = drafts.apply_changes(draft, self.changes)

    @property
    def is_outdated(self) -> bool:
        """Whether another tab has changed answers, which the patient must see before sending."""
        return self.fields != self.on_the_page

    @property
    def base(self) -> str:
        """The page's new `base`, once saved. A field that was too long still counts as changed."""
        saved: Fields = self.fields | {name: [] for name in self.too_long}
        return " ".join(f"{name}:{_digest(values)}" for name, values in sorted(saved.items()))

    @cached_property
    def too_long(self) -> set[str]:
        """Changed fields that are too long to save. They stay on the page, and can be urgent."""
        item_named = {name: self.items[link_id] for link_id, name in self.names.items()}
        return {
            name
            for name, values in self.changes.items()
            if not field_sizes.fits(
                values, item_named.get(name.removesuffix(BESIDE)), name.endswith(BESIDE)
            )
        }

    def is_too_long(self, item: Item) -> bool:
        name = self.names[item.link_id]
        return bool(self.too_long & {name, name + BESIDE})

    @cached_property
    def sheet(self) -> Sheet:
        """Scores are slow to work out, so they wait for Send unless a score can be urgent."""
        with_scores = self.is_send or any(map(self.markable.is_on_a_score, self.marks))
        questions, uncalculated = self.version.questions, set()
        if self._is_a_draft and not with_scores:  # staff get a draft only after it is judged afresh
            uncalculated = judging.calculations_that_decide_nothing(questions)
        return judging.from_fields(questions, self.fields, with_scores, uncalculated)

    @property
    def has_answers(self) -> bool:
        return bool(self.fields.keys() - {*self.consents, Draft.PROXY})

    @property
    def is_by_proxy(self) -> bool:
        return Draft.PROXY in self.fields

    @property
    def is_urgent(self) -> bool:
        return bool(findings.find_urgent(self.markable, self.sheet, self.marks, is_final=False))

    @property
    def agreed(self) -> set[str]:
        return {each["code"] for name, each in self.consents.items() if name in self.fields}

    @property
    def required_consents(self) -> set[str]:
        return {name for name, each in self.consents.items() if each["required"]}

    @property
    def missing_consents(self) -> set[str]:
        return self.required_consents - (self.fields.keys() - self.too_long)

    @property
    def unanswered(self) -> list[str]:
        return [self.names[each] for each in self.sheet.unanswered if each not in self.sheet.faults]

    @property
    def set_aside(self) -> list[str]:
        return [self.names[each] for each in self.sheet.set_aside]

    @property
    def untold(self) -> set[str]:
        """The blank or set-aside questions that the page has yet to point out."""
        return {*self.unanswered, *self.set_aside} - self.told

    @property
    def is_ready(self) -> bool:
        """Whether the patient has pressed Send, and nothing holds the answers back."""
        if not self.is_send or self.is_outdated:
            return False
        return not (self.untold or self.sheet.faults or self.missing_consents)

    def is_the_same_as(self, response: Response) -> bool:
        def without_scores(answers: dict[str, Any]) -> dict[str, Any]:
            return {key: each for key, each in answers.items() if self.items[key].is_asked}

        stored = response.content
        return (
            response.questionnaire_id == self.version.pk
            and not self.sheet.faults
            and without_scores(stored["answers"]) == without_scores(self.sheet.answers)
            and self.agreed == {each["code"] for each in stored["consents"] if each["agreed"]}
        )


def _read_fields(post: QueryDict, known: set[str]) -> Fields:
    """Normalise the texts, so that what a browser does to them is never taken for a change.

    A browser posts a line break as CRLF from a form, and as LF from a script. It also drops a line
    break at the start of a text box, and posts the boxes that were left empty.
    """
    fields = {}
    for name in known & post.keys():
        texts = [re.sub(r"\r\n?", "\n", text.strip()) for text in post.getlist(name)]
        if any(texts):
            fields[name] = [text for text in texts if text]
    return fields


def _find_changes(posted: Fields, base: str, known: set[str]) -> Fields:
    """The fields that differ from the page's `base`. A field that was cleared has no values."""
    digests = {}
    for entry in base.split():
        name, _, digest = entry.partition(":")
        digests[name] = digest
    changed = {name: each for name, each in posted.items() if _digest(each) != digests.get(name)}
    cleared: Fields = {name: [] for name in digests if name in known and name not in posted}
    return changed | cleared


def _digest(values: list[str]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:10]
