"""The page that says what an action will do. It carries the rows' ids, and when it showed them."""

from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone
from django.utils.http import urlencode

from inbox import requeue, topics
from inbox.console import wording
from inbox.console.actions import ACTIONS, MOST_AT_ONCE, Selection
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.models import Message
from inbox.models.message import MessageQuerySet
from inbox.phrases import worded

ROWS_LISTED = 50
IDS_IN_AN_ADDRESS = 200


def show(
    feed: Feed,
    request: HttpRequest,
    name: str,
    chosen: MessageQuerySet,
    form: Selection | None = None,
) -> HttpResponse:
    action = ACTIONS[name]
    seen_at = timezone.now().isoformat()
    ids = list(action.select(chosen).order_by("id").values_list("id", flat=True)[:MOST_AT_ONCE])
    preview = action.preview(Message.objects.filter(id__in=ids).order_by("id"))
    to_dismiss = list(preview.left_out.values_list("id", flat=True)[:IDS_IN_AN_ADDRESS])
    remarks = _ask_topics(preview.affected, action.pick_consequence)
    return page(
        request,
        "console/confirm.html",
        worded(action.label),
        name=name,
        action=action,
        consequence=action.explain(feed.subject_noun),
        remarks=remarks + _ask_topics(preview.late, _pick_running_late),
        form=form or action.form(initial={"ids": ids, "seen_at": seen_at}),
        affected=list_rows(preview.affected),
        left_out=list_rows(preview.left_out),
        why_left_out=_ask_topics(preview.left_out, _pick_running_late),
        to_dismiss=len(to_dismiss),
        dismiss_query=urlencode({"id": to_dismiss}, doseq=True),
        is_capped=len(ids) == MOST_AT_ONCE,
    )


def select_from_address(query: QueryDict) -> MessageQuerySet:
    if "id" in query:
        ids = [each for each in query.getlist("id") if each.isdecimal() and len(each) < 19]
        return Message.objects.filter(id__in=ids)
    if "cause" in query:
        rows = Message.objects.filter(box=query.get("box", ""), cause=query["cause"])
        return requeue.find_superseded(rows) if "superseded" in query else rows
    return Message.objects.filter(remedy__in=query.getlist("remedy"))


def _pick_running_late(consequences: topics.Consequences) -> str:
    return consequences.of_running_late


def _ask_topics(rows: MessageQuerySet, pick: Callable[[topics.Consequences], str]) -> list[str]:
    """Collect what the rows' topics have to say about an action."""
    names = rows.order_by("topic").values_list("topic", flat=True).distinct()
    remarks = (pick(topics.named(name).consequences) for name in names)
    return [worded(words) for words in remarks if words]


def list_rows(rows: MessageQuerySet) -> dict[str, Any]:
    """Make the context of console/rows.html."""
    count = rows.count()
    listed = [
        (row, wording.describe(row), wording.identifiers(row).subject)
        for row in rows.defer("payload")[:ROWS_LISTED]
    ]
    return {"count": count, "rows": listed, "unlisted": count - len(listed)}
