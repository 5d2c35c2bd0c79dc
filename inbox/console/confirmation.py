"""The page that says what an action will do. It carries the rows' ids, and when it showed them."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils import timezone
from django.utils.http import urlencode

from inbox import requeue, topics
from inbox.console import wording
from inbox.console.actions import ACTIONS, MOST_AT_ONCE, Requeue, Selection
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
    affected = Message.objects.filter(id__in=ids).order_by("id")
    left_out = late = affected.none()
    if isinstance(action, Requeue):
        plan = requeue.plan(affected)
        affected, left_out = plan.revived, plan.left_out
        late = affected.superseded()  # these would run after a later row
    to_dismiss = list(left_out.values_list("id", flat=True)[:IDS_IN_AN_ADDRESS])
    remarks = [action.pick_consequence(each) for each in _ask_topics(affected)]
    return page(
        request,
        "console/confirm.html",
        worded(action.label),
        name=name,
        action=action,
        consequence=action.explain(feed.subject_noun),
        remarks=remarks + [each.of_running_late for each in _ask_topics(late)],
        form=form or action.form(initial={"ids": ids, "seen_at": seen_at}),
        affected=list_rows(affected),
        left_out=list_rows(left_out),
        why_left_out=[worded(each.of_running_late) for each in _ask_topics(left_out)],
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


def _ask_topics(rows: MessageQuerySet) -> list[topics.Consequences]:
    """Collect what the rows' topics have to say about acting on them."""
    names = rows.order_by("topic").values_list("topic", flat=True).distinct()
    return [topics.named(name).consequences for name in names]


def list_rows(rows: MessageQuerySet) -> dict[str, Any]:
    """Make the context of console/rows.html."""
    count = rows.count()
    listed = [
        (row, wording.describe(row), wording.identifiers(row).subject)
        for row in rows.defer("payload")[:ROWS_LISTED]
    ]
    return {"count": count, "rows": listed, "unlisted": count - len(listed)}
