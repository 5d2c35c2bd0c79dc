"""What a patient has filled in so far. A draft is discarded when the survey's links close."""

from dataclasses import dataclass
from functools import cache

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from inbox import ledger, storage
from inbox.background.chores import limit_to_one_round
from inbox.background.heartbeats import run_isolated
from inbox.crypto.fields import Sealed
from inbox.ledger import prepared
from inbox.ledger.prepared_models import First
from survey.follow_up import unsent
from survey.links import tokens
from survey.models import Assignment, Draft, Notice, Questionnaire, Response

Fields = dict[str, list[str]]  # the values of the page's fields, by name

MOST_DRAFTS = 10  # of one survey: a browser without cookies begins a new draft at each visit
# The page saves after each tick, so this statement is prepared.
UPDATE = """
UPDATE survey_draft
SET browser = %(browser)s, content = %(content)s, notice_id = %(notice_id)s,
    was_sent = %(was_sent)s, idle_since = statement_timestamp()
WHERE id = %(id)s
"""


@dataclass(frozen=True)
class Author:
    """Who is answering. Whoever has given the patient's birth date shares one draft."""

    browser: str = ""  # the keyed hash of the browser's id
    is_proven: bool = True  # the birth date has been given

    @property
    def saves_as(self) -> str:
        """The `Draft.browser` of the drafts that this author saves."""
        return "" if self.is_proven else self.browser

    @property
    def browsers(self) -> list[str]:
        """Each `Draft.browser` whose draft this author may see."""
        return [self.saves_as, self.browser]

    def may_see(self, response: Response) -> bool:
        return self.is_proven or response.content.get("browser") == self.browser


def find(survey: Assignment, author: Author) -> Draft | None:
    saves_as, browser = author.browsers
    draft = _query().find(survey=survey.pk, saves_as=saves_as, browser=browser)
    if draft:
        draft.assignment = survey
    return draft


@cache
def _query() -> First[Draft]:
    browsers = [prepared.placeholder("saves_as"), prepared.placeholder("browser")]
    drafts = Draft.objects.filter(assignment=prepared.placeholder("survey"), browser__in=browsers)
    return First(drafts.order_by("browser"))


def apply_changes(fields: Fields, changes: Fields) -> Fields:
    """A change without values clears its field."""
    return {name: values for name, values in (fields | changes).items() if values}


def saved_fields(draft: Draft | None, version: Questionnaire) -> Fields:
    """The draft's fields, if it was made on this version of the questions."""
    return draft.content if draft and draft.questionnaire_id == version.pk else {}


@transaction.atomic
def save(
    token: str,
    author: Author,
    version: Questionnaire,
    changes: Fields,
    required_consents: set[str],
    is_send: bool = False,
) -> bool:
    """Return False if the link has closed, or if a required consent is not given."""
    link = tokens.find_and_lock(token)
    if not isinstance(link, Notice) or tokens.why_closed(link):
        return False
    survey = link.assignment
    draft = find(survey, author)
    saved = saved_fields(draft, version)
    content = apply_changes(saved, changes)
    if missing_consents := required_consents - content.keys():
        has_withdrawn = any(name in changes for name in missing_consents)
        if draft and has_withdrawn:
            draft.delete()
        return False
    if draft and draft.questionnaire_id != version.pk:
        unsent.discard_draft(draft)
        draft = None
    was_sent = is_send or bool(draft and draft.was_sent)
    if draft is None:
        # The newest draft goes, so that nobody can push out the draft that the patient began.
        for surplus in survey.drafts.order_by("pk")[MOST_DRAFTS - 1 :]:
            unsent.discard_draft(surplus)
    elif content == saved and was_sent == draft.was_sent:
        storage.wait_for_standby()
        return True
    values = {"browser": author.saves_as, "notice_id": link.pk, "was_sent": was_sent}
    if draft:
        prepared.run(UPDATE, id=draft.pk, content=Sealed.seal(content), **values)
    else:
        Draft.objects.create(assignment=survey, questionnaire=version, content=content, **values)
    return True


def expired() -> QuerySet[Draft]:
    return Draft.objects.filter(assignment__task__expires_at__lte=Now())


@transaction.atomic
def discard(drafts: QuerySet[Draft]) -> None:
    """The query runs again under the locks, because a survey may have been sent anew meanwhile."""
    ledger.lock_all(drafts.values_list("assignment__subject", flat=True))
    for survey in Assignment.objects.filter(pk__in=drafts.values("assignment")):
        unsent.discard_drafts(survey)


def discard_expired() -> None:
    for pk in limit_to_one_round(expired().values_list("pk", flat=True)):
        run_isolated(discard, expired().filter(pk=pk))
