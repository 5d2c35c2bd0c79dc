"""The lists of the inbox and the outbox, and their exports, which hold no personal data."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from inbox import topics
from inbox.access import audit, permissions
from inbox.console import confirmation, downloads, timeline, wording
from inbox.console.feed import Feed
from inbox.console.lists import ReadOnlyList, ValueInAddress, worded_later
from inbox.models import Box, InboxMessage, Message, OutboxEntry, Status
from inbox.models.message import BOX_NAMES, MessageQuerySet
from inbox.phrases import counted, phrase, restored, worded
from inbox.text import writing
from inbox.text.writing import MOST_XLSX_ROWS

FEED: Feed = admin.site.feed  # type: ignore[attr-defined]
EXPORT_BATCH = 1000
IDENTIFIERS = [FEED.subject_noun, FEED.message_id_heading]
HEADINGS = ["id", "received", "status", "what", *IDENTIFIERS, "attempts", "cause"]


class StatusFilter(admin.SimpleListFilter):
    title = _("status")
    parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(name, worded(name)) for name in (wording.OPEN, *Status.values, wording.DISMISSED)]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        match self.value():
            case None:
                return queryset
            case "OPEN":
                return queryset.open()
            case "DEAD":
                return queryset.dead()
            case "DISMISSED":
                return queryset.filter(status=Status.DEAD, dismissed_at__isnull=False)
        return queryset.filter(status=self.value())


class TopicFilter(admin.SimpleListFilter):
    title = _("topic")
    parameter_name = "topic"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        names = topics.names_in(model_admin.box)
        if (chosen := self.value()) and chosen not in names:  # its app may have been removed
            names.append(chosen)
        return [(name, worded(topics.named(name).label)) for name in names]

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(topic=self.value()) if self.value() else queryset


class CauseFilter(ValueInAddress):
    title = _("cause")
    parameter_name = "cause"

    def words_for(self, value: str) -> str:
        with_recipe = Message.objects.dead().filter(cause=value, phrases__isnull=False)
        return worded(restored(value, with_recipe.values_list("phrases__cause", flat=True).first()))

    def queryset(self, request: HttpRequest, queryset: Any) -> Any:
        return queryset.filter(cause=self.value())


class MessageAdmin(ReadOnlyList):
    box: Box
    list_display = ["id", "received_at", "what", "subject_name", "state", "attempts", "why"]
    list_display_links = ["id", "what"]
    list_filter = [CauseFilter, StatusFilter, TopicFilter, "received_at"]
    actions = ["requeue", "retry", "give_up", "dismiss", "export_xlsx", "export"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return wording.annotate_for_status(Message.objects.filter(box=self.box))

    def add_to_rows(self, request: HttpRequest, page: list[Any]) -> None:
        statuses = wording.describe_statuses(page)
        for row in page:
            row.shown_as = statuses[row.pk]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.has_perm(permissions.VIEW)

    def has_mend_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(permissions.MEND)

    def has_export_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm(permissions.EXPORT)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any
    ) -> HttpResponse:
        permissions.require(request, permissions.VIEW)
        pk = int(object_id) if object_id.isdecimal() else 0
        subject = get_object_or_404(Message.objects.only("subject"), pk=pk).subject
        later = Message.objects.filter(subject=subject, id__gt=pk)[: timeline.MOST_ROWS].count()
        window = f"?up_to={pk}" if later == timeline.MOST_ROWS else ""
        return redirect(f"{reverse('admin:timeline', args=[subject])}{window}#row-{pk}")

    @admin.display(description=_("what"))
    def what(self, message: Message) -> str:
        return wording.describe(message)

    @admin.display(description=worded_later(FEED.subject_noun))
    def subject_name(self, message: Message) -> str:
        return wording.identifiers(message).subject

    @admin.display(description=_("status"))
    def state(self, message: Any) -> str:
        state = message.shown_as.state
        return format_html('<span class="state {}">{}</span>', state, worded(state))

    @admin.display(description=_("why"))
    def why(self, message: Any) -> str:
        return worded(message.shown_as.note)

    @admin.action(description=_("Requeue"), permissions=["mend"])
    def requeue(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return confirmation.show(FEED, request, "requeue", queryset)

    @admin.action(description=_("Retry now"), permissions=["mend"])
    def retry(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return confirmation.show(FEED, request, "retry", queryset)

    @admin.action(description=_("Give up, with a note"), permissions=["mend"])
    def give_up(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return confirmation.show(FEED, request, "give-up", queryset)

    @admin.action(description=_("Dismiss with a note"), permissions=["mend"])
    def dismiss(self, request: HttpRequest, queryset: Any) -> HttpResponse:
        return confirmation.show(FEED, request, "dismiss", queryset)

    @admin.action(description=_("Export for a spreadsheet (xlsx)"), permissions=["export"])
    def export_xlsx(self, request: HttpRequest, queryset: Any) -> HttpResponseBase | None:
        count = queryset.count()
        if count > MOST_XLSX_ROWS:
            advice = _(
                "A workbook takes {most} rows. Narrow the list with a filter, or export it as CSV."
            )
            messages.error(request, advice.format(most=f"{MOST_XLSX_ROWS:,}"))
            return None
        self._audit_export(request, count)
        batches = map(_with_outcomes, _batches(queryset))
        parts = writing.as_xlsx("Sheet1", [*HEADINGS, "outcome"], batches)
        return downloads.stream_file("survey-inbox.xlsx", parts)

    @admin.action(description=_("Export as CSV"), permissions=["export"])
    def export(self, request: HttpRequest, queryset: Any) -> HttpResponseBase:
        self._audit_export(request, queryset.count())
        batches = (map(_cells, batch) for batch in _batches(queryset))
        return downloads.stream_file("survey-inbox.csv", writing.as_csv(HEADINGS, batches))

    def _audit_export(self, request: HttpRequest, count: int) -> None:
        detail = counted(
            "{count} row of the {box}; filter: {query}",
            "{count} rows of the {box}; filter: {query}",
            count,
            box=BOX_NAMES[self.box],
            query=request.GET.urlencode(),
        )
        audit.record(audit.web_user(request), phrase("export"), detail)


@admin.register(InboxMessage)
class InboxAdmin(MessageAdmin):
    box = Box.INBOX


@admin.register(OutboxEntry)
class OutboxAdmin(MessageAdmin):
    box = Box.OUTBOX


def _with_outcomes(batch: list[Message]) -> Iterator[writing.Row]:
    aftermaths = wording.aftermaths(batch)
    for row in batch:
        yield [*_cells(row), ": ".join(filter(None, aftermaths.get(row.pk, ())))]


def _batches(rows: MessageQuerySet) -> Iterator[list[Message]]:
    rows, after = rows.defer("payload").order_by("id"), 0
    while batch := list(rows.filter(id__gt=after)[:EXPORT_BATCH]):
        yield batch
        after = batch[-1].pk


def _cells(row: Message) -> list[str | int]:
    return [
        row.pk,
        f"{timezone.localtime(row.received_at):%Y-%m-%d %H:%M:%S}",
        wording.state(row),
        wording.describe(row),
        *wording.identifiers(row),
        row.attempts,
        row.cause,
    ]
