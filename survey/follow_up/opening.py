"""Opening a follow-up, under the survey's lock.

Urgent answers are added to an open follow-up that has the same answers, or that has the same
person's unfinished answers and is not yet taken on. Otherwise they open a new follow-up.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from django.db.models import Q

from inbox.keys import keyring
from inbox.phrases import Phrase, joined
from survey import baselines
from survey.catalogue import versions
from survey.models import Assignment, FollowUp, Notice, Questionnaire, Response
from survey.questions.answering.sheet import Sheet
from survey.questions.marks import findings
from survey.questions.marks.findings import Doubt
from survey.questions.marks.urgency import Markable

logger = logging.getLogger(__name__)

# Why answers are not a response although their link is open. The patient may yet finish them.
HELD_BACK = "held back"  # after Send, the page asked the patient to complete something first
NO_CONSENT = "no consent"  # sent without a required consent
DRAFT = "draft"  # left unsent
UNPROVEN = "unproven"  # posted before the birth date was given
UNFINISHED = (HELD_BACK, NO_CONSENT, DRAFT, UNPROVEN)

MOST_UNTAKEN = 5  # for one link, so that whoever holds it cannot flood the ward


@dataclass(frozen=True)
class Content:
    """What a follow-up stores about the answers."""

    urgent: list[str]  # the marks that the answers meet, as phrases
    doubts: dict[str, str] = field(default_factory=dict)  # a `Doubt` for each uncertain mark
    answers: list[list[str]] = field(default_factory=list)  # question and answer, if no response
    why_unstored: str = ""  # one of UNFINISHED, or what `tokens.why_closed` said
    entered_by: str = ""
    browser: str = ""  # as in `Draft.browser`
    # Contents are compared by these two, since their words can change between releases.
    mark_keys: list[str] = field(default_factory=list)  # each with its version's id
    answers_key: str = ""  # blank if staff may not see the answers

    def dump(self) -> dict[str, Any]:
        """Each phrase's recipe is stored too, so that staff read "Yes" in their own language."""
        texts = [*self.urgent, *(answer for _, answer in self.answers)]
        recipes = {text: text.recipe for text in texts if isinstance(text, Phrase)}
        return asdict(self) | {"recipes": recipes}

    @classmethod
    def load(cls, stored: dict[str, Any]) -> "Content":
        values = dict(stored)
        recipes = values.pop("recipes", {})

        def as_phrase(text: str) -> str:
            return Phrase.of(text, recipes[text]) if text in recipes else joined("", [text])

        plain = cls(**values)
        answers = [[question, as_phrase(answer)] for question, answer in plain.answers]
        urgent = [as_phrase(mark) for mark in plain.urgent]
        doubts = {as_phrase(mark): doubt for mark, doubt in plain.doubts.items()}
        return replace(plain, urgent=urgent, doubts=doubts, answers=answers)

    def added_to(self, earlier: "Content") -> "Content":
        """These answers, with every mark of both. A mark that was once certain stays certain."""
        certain = (set(earlier.urgent) - set(earlier.doubts)) | (
            set(self.urgent) - set(self.doubts)
        )
        doubts = earlier.doubts | self.doubts
        why_unstored = self.why_unstored
        is_the_same = self.answers_key == earlier.answers_key
        was_sent_late = is_the_same and earlier.why_unstored not in UNFINISHED
        if was_sent_late and why_unstored in UNFINISHED:  # the draft was read after that Send
            why_unstored = earlier.why_unstored
        return replace(
            self,
            why_unstored=why_unstored,
            mark_keys=sorted({*earlier.mark_keys, *self.mark_keys}),
            urgent=list(dict.fromkeys(earlier.urgent + self.urgent)),
            doubts={mark: doubt for mark, doubt in doubts.items() if mark not in certain},
        )


def find_urgent(
    survey: Assignment, version: Questionnaire, sheet: Sheet, is_final: bool
) -> Content | None:
    """Return None if no answer is urgent. `is_final` means that the patient has pressed Send."""
    marks = versions.marks_in_force(version, survey.form.questionnaire)
    markable = Markable(version.questions, baselines.find(survey, version, marks))
    found = findings.find_urgent(markable, sheet, marks, is_final)
    if Doubt.FAILED in found.values():
        logger.warning("A marked score of %s, %s, failed", survey.form, version)
    if not found:
        return None
    doubts = {mark: str(doubt) for mark, doubt in found.items() if doubt}
    keys = [f"{version.pk} {mark}" for mark in findings.marks_behind(found, markable, marks)]
    return Content(
        list(found),
        doubts,
        version.questions.in_words(sheet.answers),
        mark_keys=keys,
        answers_key=keyring.digest("answers", json.dumps(sheet.answers, sort_keys=True)),
    )


def open_or_add(
    survey: Assignment,
    content: Content,
    notice: Notice | None,
    browsers: Sequence[str] = (),
    response: Response | None = None,
) -> None:
    """Bring urgent answers to the staff. `browsers` are further browsers of the same person."""
    candidates = _lock_candidates(survey, notice)
    earlier = _find_earlier(candidates, content, browsers)
    untaken = [each for each in candidates if each.taken_at is None]
    if response:
        content = replace(content, answers=[])  # the response has them
    elif earlier is None and len(untaken) >= MOST_UNTAKEN:
        earlier = untaken[-1]

    if earlier:
        earlier.content = content.added_to(Content.load(earlier.content)).dump()
        earlier.response = response
        earlier.save(update_fields=["content", "response"])
    else:
        FollowUp.objects.create(
            assignment=survey,
            group_id=survey.group_id,
            response=response,
            notice=notice,
            content=content.dump(),
        )


def is_in_the_response(survey: Assignment, content: Content) -> bool:
    """Whether the follow-up of the survey's response already names every mark of `content`."""
    follow_up = FollowUp.objects.filter(
        response__assignment=survey, response__voided_at=None, content__isnull=False
    ).first()
    named = Content.load(follow_up.content).mark_keys if follow_up else []
    return set(content.mark_keys) <= set(named)


def _lock_candidates(survey: Assignment, notice: Notice | None) -> list[FollowUp]:
    """Lock the link's open follow-ups without a response, so that staff cannot take one meanwhile.

    A survey's helped links count as one link, and so do its notices. A revoked notice counts by
    itself, because it may be on a stranger's phone.
    """
    same_link = Q(notice=notice)
    if notice and not notice.revoked_at:
        same_link = Q(notice__in=survey.notices.filter(revoked_at=None))
    candidates = FollowUp.objects.open().filter(same_link, assignment=survey, response=None)
    return list(candidates.select_for_update(no_key=True).order_by("pk"))


def _find_earlier(
    candidates: list[FollowUp], content: Content, browsers: Sequence[str]
) -> FollowUp | None:
    stored = {each: Content.load(each.content) for each in candidates}
    for follow_up, old in stored.items():
        if old.answers_key == content.answers_key and set(content.mark_keys) <= set(old.mark_keys):
            return follow_up
    for follow_up, old in stored.items():
        is_same_person = old.browser in (content.browser, *browsers)
        if is_same_person and old.why_unstored in UNFINISHED and follow_up.taken_at is None:
            return follow_up
    return None
