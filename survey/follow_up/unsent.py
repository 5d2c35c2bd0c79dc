"""Following up an urgent answer that was never sent, once it lies idle or before it is discarded.

It stands in a draft. A helped link has no draft, and keeps its page's answers while one is urgent.
A function that is given one survey or link must be called under that survey's lock.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from inbox.errors import DATABASE_AWAY
from inbox.ledger.transitions import lock_free
from survey.follow_up import opening
from survey.models import Draft, HelpedLink
from survey.questions import answering

logger = logging.getLogger(__name__)

MOST_IN_A_ROUND = 100
SECONDS_IN_A_ROUND = 0.5  # the same loop sends the alerts


def discard_draft(subject: str) -> None:
    if draft := Draft.objects.filter(assignment__subject=subject).first():
        if draft.idle_since:
            _follow_up_draft(draft)
        draft.delete()


def keep_on(link: HelpedLink, page_id: str, content: opening.Content) -> None:
    kept = replace(content, why_unstored=opening.DRAFT, entered_by=link.entered_by)
    HelpedLink.objects.filter(pk=link.pk).update(
        unsent=asdict(kept), unsent_page=page_id, idle_since=Now()
    )


def remove_from(link: HelpedLink) -> None:
    if link.unsent:
        HelpedLink.objects.filter(pk=link.pk).update(unsent=None, unsent_page="", idle_since=None)


def follow_up_helped_link(link: HelpedLink) -> None:
    if link.unsent:
        opening.of_unstored(link.assignment, opening.Content(**link.unsent), notice=None)
        remove_from(link)


def follow_up_idle_answers() -> None:
    stop_at = time.monotonic() + SECONDS_IN_A_ROUND
    _follow_up_idle(HelpedLink.objects.all(), follow_up_helped_link, stop_at)
    _follow_up_idle(Draft.objects.all(), _follow_up_draft, stop_at)


def _follow_up_idle(rows: QuerySet[Any], follow_up: Callable[[Any], None], stop_at: float) -> None:
    long_ago = Now() - timedelta(minutes=settings.ENV.URGENT_DRAFT_MINUTES)
    idle = rows.filter(idle_since__lte=long_ago).order_by("idle_since")
    for pk, subject in idle.values_list("pk", "assignment__subject")[:MOST_IN_A_ROUND]:
        if time.monotonic() > stop_at:
            return
        try:
            with transaction.atomic():
                if lock_free([subject]) and (row := idle.filter(pk=pk).first()):
                    follow_up(row)
                    idle.filter(pk=pk).update(idle_since=None)
        except DATABASE_AWAY:
            raise
        except Exception:
            logger.exception("%s %s could not be read; it is tried again", rows.model.__name__, pk)
            idle.filter(pk=pk).update(idle_since=Now())


def _follow_up_draft(draft: Draft) -> None:
    survey, version = draft.assignment, draft.questionnaire
    sheet = answering.from_fields(version.questions, draft.content)
    if content := opening.urgent_content(survey, version, sheet, is_final=draft.was_sent):
        why = opening.HELD_BACK if draft.was_sent else opening.DRAFT
        opening.of_unstored(survey, replace(content, why_unstored=why), draft.notice)
