"""One patient at one version of a form: the page's fields, and what follows from them."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest

from survey.drafts import Fields
from survey.models import Questionnaire, Response
from survey.page.language import Language
from survey.questions import answering
from survey.questions.items import Item
from survey.questions.sheet import Sheet
from survey.questions.urgency import Markable

BESIDE = "-beside"  # ends the name of a question's second field
# A post with one of these is no Send. Pages of earlier releases ask `which_apply`.
SYNC, SAVE = {"autosave", "which_apply"}, "save"


class Sitting:
    def __init__(
        self,
        request: HttpRequest,
        version: Questionnaire,
        marks: list[str],
        consents: list[dict[str, Any]],
        draft: Fields | None = None,
    ) -> None:
        self.version, self.definition = version, version.questions
        self.marks, self.markable = marks, Markable(self.definition)
        self.language = Language.wished(request, self.definition)
        self.items = self.definition.by_link_id()
        self.names = {link_id: f"q{position}" for position, link_id in enumerate(self.items)}
        self.consents = {f"consent{position}": each for position, each in enumerate(consents)}

        posted = request.POST
        self.is_sync = bool(SYNC & posted.keys())
        self.is_send = request.method == "POST" and not self.is_sync and SAVE not in posted
        known = {
            *self.consents,
            *self.names.values(),
            *(each + BESIDE for each in self.names.values()),
        }
        self.is_from_the_page = bool(posted.keys() & {"version", *known, *SYNC})
        source = dict(posted.lists()) if request.method == "POST" else draft or {}
        self.fields = {name: source[name] for name in known & source.keys() if any(source[name])}
        # The fields that this page has had a value in, and so may clear.
        self.own = known & {*posted.get("own", "").split(), *self.fields}
        # None for a page of an earlier release, which cannot tell her.
        self.told = known & {*posted["told"].split()} if "told" in posted else None

    def typed(self, item: Item) -> list[str]:
        return self.fields.get(self.names[item.link_id], [])

    def typed_beside(self, item: Item) -> str:
        return self.fields.get(self.names[item.link_id] + BESIDE, [""])[-1]

    @cached_property
    def sheet(self) -> Sheet:
        """Scores take several more rounds, so they wait for Send unless one can be urgent."""
        with_scores = self.is_send or any(map(self.markable.is_on_a_score, self.marks))
        return answering.fill_in(self.definition, self.typed, self.typed_beside, with_scores)

    @property
    def is_urgent(self) -> bool:
        return self.markable.is_urgent(self.sheet, self.marks)

    @property
    def agreed(self) -> set[str]:
        return {each["code"] for name, each in self.consents.items() if name in self.fields}

    @property
    def missing_consents(self) -> set[str]:
        return {
            name for name, each in self.consents.items() if each["required"]
        } - self.fields.keys()

    @property
    def unanswered(self) -> list[str]:
        return [self.names[each] for each in self.sheet.unanswered if each not in self.sheet.faults]

    @property
    def is_ready(self) -> bool:
        """She is told of each blank once, so a follow-up that opened unseen is shown too."""
        is_told = self.told is None or self.told.issuperset(self.unanswered)
        return self.is_send and is_told and not self.sheet.faults and not self.missing_consents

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
