"""Opening a follow-up. Each of these runs under its survey's lock."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from django.db.models import Q

from survey.catalogue import versions
from survey.models import Assignment, FollowUp, Notice, Questionnaire, Response
from survey.questions.answering.sheet import Sheet
from survey.questions.marks import findings
from survey.questions.marks.findings import Doubt
from survey.questions.marks.urgency import Markable

logger = logging.getLogger(__name__)

# Why answers are no response though their link is open. She may yet finish them.
HELD_BACK = "held back"  # she pressed Send, and the page asked her to complete something first
NO_CONSENT = "no consent"  # she pressed Send without a required consent
DRAFT = "draft"  # she has left them unsent
UNPROVEN = "unproven"  # they came before her birth date was given
UNFINISHED = (HELD_BACK, NO_CONSENT, DRAFT, UNPROVEN)

MOST_UNTAKEN = 5  # for one link: whoever holds an old one must not flood the ward


@dataclass(frozen=True)
class Content:
    """What a follow-up keeps, sealed."""

    urgent: list[str]  # in words
    doubts: dict[str, str] = field(default_factory=dict)  # for those that are not certain, why
    # The rest is kept only for answers that are no response.
    answers: list[list[str]] = field(default_factory=list)  # each question, and her answer
    why_unstored: str = ""  # one of UNFINISHED, or why the link is closed
    entered_by: str = ""
    browser: str = ""  # as in a draft: blank for whoever has given her birth date


def urgent_content(
    survey: Assignment, version: Questionnaire, sheet: Sheet, is_final: bool
) -> Content | None:
    """None if nothing is urgent. See `findings.of` for `is_final`."""
    marks = versions.marks_for(version, survey.form.questionnaire)
    found = findings.of(Markable(version.questions), sheet, marks, is_final)
    if Doubt.FAILED in found.values():
        logger.warning("A marked score of %s, %s, failed", survey.form, version)
    if not found:
        return None
    doubts = {words: str(doubt) for words, doubt in found.items() if doubt}
    return Content(list(found), doubts, version.questions.in_words(sheet.answers))


def of_response(
    response: Response, content: Content, notice: Notice | None = None, browsers: Sequence[str] = ()
) -> None:
    """`browsers` are further ones whose answers are the same author's."""
    if FollowUp.objects.filter(response=response).exists():
        return
    unfinished = _find_unfinished(_unstored(response.assignment, notice), content, browsers)
    _keep(unfinished, response.assignment, replace(content, answers=[]), notice, response)


def of_unstored(
    survey: Assignment, content: Content, notice: Notice | None, browsers: Sequence[str] = ()
) -> None:
    earlier = _unstored(survey, notice)
    if any(
        replace(Content(**each.content), browser=content.browser) == content for each in earlier
    ):
        return  # a reload, or a change of language, posts the same answers again
    untaken = [each for each in earlier if each.taken_at is None]
    newest = untaken[-1] if len(untaken) >= MOST_UNTAKEN else None
    _keep(_find_unfinished(earlier, content, browsers) or newest, survey, content, notice)


def is_in_the_response(survey: Assignment, content: Content) -> bool:
    """True if the follow-up of the survey's response names everything that is urgent here."""
    standing = FollowUp.objects.filter(response__assignment=survey, response__voided_at=None)
    follow_up = standing.filter(content__isnull=False).first()
    return follow_up is not None and set(content.urgent) <= set(follow_up.content["urgent"])


def _unstored(survey: Assignment, notice: Notice | None) -> list[FollowUp]:
    """Those of this link, and of her other links: a revoked one may be on a stranger's phone.

    They are locked, so that nobody takes one on or closes it just before it gets newer answers.
    """
    of_her_links = Q(notice=notice)
    if notice and not notice.revoked_at:
        of_her_links = Q(notice__in=survey.notices.filter(revoked_at=None))
    unstored = FollowUp.objects.open().filter(of_her_links, assignment=survey, response=None)
    return list(unstored.select_for_update(no_key=True).order_by("pk"))


def _find_unfinished(
    earlier: list[FollowUp], content: Content, browsers: Sequence[str]
) -> FollowUp | None:
    """The follow-up of unfinished answers.

    Other answers replace them only if they are the same author's, and staff have not read these.
    """
    for each in earlier:
        kept = Content(**each.content)
        is_same = kept.urgent == content.urgent and kept.answers in (content.answers, [])
        may_replace = each.taken_at is None and kept.browser in (content.browser, *browsers)
        if kept.why_unstored in UNFINISHED and (is_same or may_replace):
            return each
    return None


def _keep(
    earlier: FollowUp | None,
    survey: Assignment,
    content: Content,
    notice: Notice | None,
    response: Response | None = None,
) -> None:
    """In the earlier follow-up, which loses nothing that was urgent; or else in a new one."""
    if earlier:
        earlier.content, earlier.response = asdict(_merged(earlier, content)), response
        earlier.save(update_fields=["content", "response"])
    else:
        FollowUp.objects.create(
            assignment=survey,
            group_id=survey.group_id,
            response=response,
            notice=notice,
            content=asdict(content),
        )


def _merged(earlier: FollowUp, content: Content) -> Content:
    """What was certain either time is in no doubt."""
    kept = Content(**earlier.content)
    certain = {each for one in (kept, content) for each in one.urgent if each not in one.doubts}
    doubts = {
        each: why for each, why in (kept.doubts | content.doubts).items() if each not in certain
    }
    return replace(content, urgent=list(dict.fromkeys(kept.urgent + content.urgent)), doubts=doubts)
