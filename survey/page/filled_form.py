"""One patient at one version of a form: the page's fields, and what follows from them."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest

from survey.links import drafts
from survey.links.drafts import Fields
from survey.models import Draft, Questionnaire, Response
from survey.page import field_sizes, tab_changes
from survey.page.language import Language
from survey.questions.answering import judging
from survey.questions.answering.judging import BESIDE
from survey.questions.answering.sheet import Sheet
from survey.questions.items import Item
from survey.questions.marks import findings
from survey.questions.marks.urgency import Markable

SYNC, SAVE, END = "autosave", "save", "end"  # a post with one of these is no Send
CONTINUE = "continue"  # the value of SAVE with which she goes on from the consents


class Sitting:
    def __init__(
        self,
        request: HttpRequest,
        version: Questionnaire,
        marks: list[str],
        consents: list[dict[str, Any]],
        draft: Fields | None = None,
    ) -> None:
        """Without a `draft`, not even an empty one, the post is taken as it is."""
        self.request = request
        self.version, self.definition = version, version.questions
        self.marks, self.markable = marks, Markable(self.definition)
        self.language = Language.wished(request, self.definition)
        self.items = self.definition.by_link_id()
        self.names = judging.field_names(self.definition)
        self.consents = {f"consent{position}": each for position, each in enumerate(consents)}

        posted = request.POST
        self.is_sync = SYNC in posted
        self.is_send = request.method == "POST" and not posted.keys() & {SYNC, SAVE, END}
        self.demands_consent = self.is_send or posted.get(SAVE) == CONTINUE
        known = {
            Draft.PROXY,
            *self.consents,
            *self.names.values(),
            *(each + BESIDE for each in self.names.values()),
        }
        self.is_from_the_page = bool(posted.keys() & {"version", *known, SYNC})
        self.on_the_page = drafts.normalised(each for each in posted.lists() if each[0] in known)
        self.changes = tab_changes.changes(self.on_the_page, posted.get("base", ""), known)
        # A page of an earlier release cannot show her a draft, so it sends only its own.
        self.fields = self._with(None if self.is_send and "base" not in posted else draft)
        # She must see what another page has changed before it is sent in her name.
        self.is_outdated = self.fields != self.on_the_page
        # None for a page of an earlier release, which cannot tell her.
        self.told = known & {*posted["told"].split()} if "told" in posted else None

    def _with(self, draft: Fields | None) -> Fields:
        if draft is None:
            return self.on_the_page
        if not draft:  # if this page had saved one, she has withdrawn her consent in another
            self.changes |= {
                name: values
                for name, values in self.on_the_page.items()
                if name not in self.consents
            }
        return drafts.changed(draft, self.changes)

    @cached_property
    def too_long(self) -> set[str]:
        """The changed fields that no draft takes. They stay on her page, and can be urgent."""
        item_named = {name: self.items[link_id] for link_id, name in self.names.items()}
        return {
            name
            for name, values in self.changes.items()
            if not field_sizes.fits(
                values, item_named.get(name.removesuffix(BESIDE)), name.endswith(BESIDE)
            )
        }

    @property
    def changes_to_save(self) -> Fields:
        return {name: values for name, values in self.changes.items() if name not in self.too_long}

    def is_too_long(self, item: Item) -> bool:
        name = self.names[item.link_id]
        return bool(self.too_long & {name, name + BESIDE})

    def typed(self, item: Item) -> list[str]:
        return self.fields.get(self.names[item.link_id], [])

    def typed_beside(self, item: Item) -> str:
        return self.fields.get(self.names[item.link_id] + BESIDE, [""])[-1]

    @cached_property
    def sheet(self) -> Sheet:
        """Scores take several more rounds, so they wait for Send unless one can be urgent."""
        with_scores = self.is_send or any(map(self.markable.is_on_a_score, self.marks))
        return judging.from_fields(self.definition, self.fields, with_scores)

    @property
    def has_answers(self) -> bool:
        return bool(self.fields.keys() - {*self.consents, Draft.PROXY})

    @property
    def is_by_proxy(self) -> bool:
        return Draft.PROXY in self.fields

    @property
    def is_urgent(self) -> bool:
        return bool(findings.of(self.markable, self.sheet, self.marks, is_final=False))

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
        """She is told of each blank once, so a follow-up that opened unseen is shown too."""
        return set() if self.told is None else {*self.unanswered, *self.set_aside} - self.told

    @property
    def is_ready(self) -> bool:
        holds = (self.untold, self.sheet.faults, self.missing_consents, self.is_outdated)
        return self.is_send and not any(holds)

    def is_the_same_as(self, response: Response) -> bool:
        def hers(answers: dict[str, Any]) -> dict[str, Any]:
            return {key: each for key, each in answers.items() if self.items[key].is_asked}

        stored = response.content
        return (
            response.questionnaire_id == self.version.pk
            and not self.sheet.faults
            and hers(stored["answers"]) == hers(self.sheet.answers)
            and self.agreed == {each["code"] for each in stored["consents"] if each["agreed"]}
        )
