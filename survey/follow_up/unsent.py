"""Following up an urgent answer in a draft: once the draft lies idle, or before it is discarded."""

import logging
import time
from dataclasses import replace
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models.functions import Now

from inbox.errors import DATABASE_AWAY
from inbox.ledger.transitions import lock_free
from survey.follow_up import opening
from survey.models import Draft
from survey.questions import answering

logger = logging.getLogger(__name__)

MOST_IN_A_ROUND = 100
SECONDS_IN_A_ROUND = 0.5  # the same loop sends the alerts


def discard_draft(subject: str) -> None:
    """Call this under the survey's lock."""
    if draft := Draft.objects.filter(assignment__subject=subject).first():
        if draft.idle_since:
            _follow_up(draft)
        draft.delete()


def follow_up_idle_drafts() -> None:
    long_ago = Now() - timedelta(minutes=settings.ENV.URGENT_DRAFT_MINUTES)
    idle = Draft.objects.filter(idle_since__lte=long_ago).order_by("idle_since")
    stop_at = time.monotonic() + SECONDS_IN_A_ROUND
    for pk, subject in idle.values_list("pk", "assignment__subject")[:MOST_IN_A_ROUND]:
        if time.monotonic() > stop_at:
            return
        try:
            with transaction.atomic():
                if lock_free([subject]) and (draft := idle.filter(pk=pk).first()):
                    _follow_up(draft)
                    idle.filter(pk=pk).update(idle_since=None)
        except DATABASE_AWAY:
            raise
        except Exception:
            logger.exception("The draft of survey %s could not be read; it is tried again", pk)
            idle.filter(pk=pk).update(idle_since=Now())


def _follow_up(draft: Draft) -> None:
    survey, version = draft.assignment, draft.questionnaire
    sheet = answering.from_fields(version.questions, draft.content)
    if content := opening.urgent_content(survey, version, sheet, is_final=draft.was_sent):
        why = opening.HELD_BACK if draft.was_sent else opening.DRAFT
        opening.of_unstored(survey, replace(content, why_unstored=why), draft.notice)
