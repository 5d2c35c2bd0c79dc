"""All that has happened to one subject, and the page that reveals its personal data."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from django.utils.translation import pgettext_lazy

from inbox import topics
from inbox.access import audit, permissions
from inbox.console import actions, wording
from inbox.console.feed import Feed
from inbox.console.pages import RevealForm, page
from inbox.models import Attempt, Message
from inbox.models.message import OPEN, MessageQuerySet
from inbox.phrases import joined, phrase, worded
from inbox.text.charsets import decode
from inbox.topics import Identifiers

MOST_ROWS = 100
OUTCOMES = {
    Attempt.Outcome.COMPLETED: pgettext_lazy("attempt", "Completed"),
    Attempt.Outcome.FAILED: pgettext_lazy("attempt", "Failed"),
    Attempt.Outcome.OUTAGE: pgettext_lazy("attempt", "Outage"),
    Attempt.Outcome.LEASE_LOST: pgettext_lazy("attempt", "Lease lost"),
    Attempt.Outcome.GIVEN_UP: pgettext_lazy("attempt", "Given up"),
}


@dataclass(frozen=True)
class Entry:
    at: datetime
    title: str
    state: str = ""
    note: str = ""
    message: Message | None = None
    can_retry: bool = False

    @property
    def identifiers(self) -> Identifiers:
        return wording.identifiers(self.message) if self.message else Identifiers()

    @property
    def attempts(self) -> list[tuple[Attempt, str]]:
        """The row's attempts, each with its outcome in words."""
        history = self.message.history.all() if self.message else ()
        return [(each, str(OUTCOMES[Attempt.Outcome(each.outcome)])) for each in history]

    @property
    def correction_url(self) -> str:
        if self.message and (screen := topics.named(self.message.topic).correction_screen):
            return reverse(f"admin:{screen}", args=[self.message.pk])
        return ""

    @property
    def can_give_up(self) -> bool:
        return self.message is not None and self.message.status in OPEN


def show(feed: Feed, request: HttpRequest, subject: str) -> HttpResponse:
    permissions.require(request, permissions.VIEW)
    feed.require_access(request, subject)
    rows = list(wording.annotate_for_status(_select_rows(request, Q(subject=subject))))
    context = feed.timeline_context(subject)
    if not rows and not context:
        raise Http404
    entries = _make_entries(rows) + context.pop("entries", [])
    name = context.get("subject_name")
    if not name and rows:
        name = wording.identifiers(rows[0]).subject
    return page(
        request,
        feed.timeline_template,
        f"{capfirst(worded(feed.subject_noun))} {name}" if name else _("Timeline"),
        subject=subject,
        entries=sorted(entries, key=lambda entry: entry.at),
        earlier=rows[-1].pk - 1 if len(rows) == MOST_ROWS else None,
        **context,
    )


def reveal(feed: Feed, request: HttpRequest, subject: str) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.REVEAL)
    feed.require_access(request, subject)
    form = RevealForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        title = _("Reveal personal data")
        return page(request, feed.reveal_template, title, subject=subject, form=form)

    rows = list(_select_rows(request, feed.rows_to_reveal(subject)))[::-1]
    context = feed.personal_data(subject)
    record = context.get("record") or phrase("no registered {subject}", subject=feed.subject_noun)
    what = joined("; ", [record, audit.describe_rows([row.pk for row in rows])])
    reason = form.cleaned_data["reason"]
    audit.record(audit.web_user(request), phrase("reveal"), what, reason, subjects=[subject])
    bodies = [(row, wording.describe(row), _body(row), (row.reading or {}).items()) for row in rows]
    return page(
        request, feed.reveal_template, _("Personal data"), subject=subject, bodies=bodies, **context
    )


def _make_entries(rows: list[Message]) -> list[Entry]:
    statuses = wording.describe_statuses(rows)
    shown = Message.objects.filter(id__in=list(statuses))
    waiting = set(actions.Retry().select(shown).values_list("id", flat=True))
    entries = []
    for row in reversed(rows):
        state, note = statuses[row.pk]
        title, can_retry = wording.describe(row), row.pk in waiting
        entries.append(Entry(row.received_at, title, state, note, row, can_retry))
    return entries


def _select_rows(request: HttpRequest, which: Q) -> MessageQuerySet:
    """The newest rows, or those up to the id in the address."""
    rows = Message.objects.filter(which).prefetch_related("history")
    up_to = request.GET.get("up_to", "")
    if up_to.isdecimal():
        rows = rows.filter(id__lte=up_to[:30])
    return rows.order_by("-received_at", "-id")[:MOST_ROWS]


def _body(row: Message) -> str:
    if row.payload is None:
        return _("Wiped by retention.")
    return decode(bytes(row.payload), topics.named(row.topic).charset(row.reference))
