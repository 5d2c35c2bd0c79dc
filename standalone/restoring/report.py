"""What a restore tells the administrator."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from inbox.access import audit
from inbox.models import AuditEntry, Box, Message, Restore
from inbox.phrases import phrase
from legacy_adapter.models import DroppedFile, RefusedRequest
from standalone.restoring import later_state
from standalone.restoring.later_state import as_far_as_readable
from standalone.restoring.repeating import Repeated
from survey.lifecycle import references
from survey.models import FollowUp, Response, Review

# A message may have come this long before the backup's last moment, and been stored after it.
LONGEST_REQUEST = timedelta(seconds=10)
ABOUT_SURVEYS: list[tuple[str, Any, str]] = [
    ("URGENT follow-ups, of which a clinician must be told now", FollowUp, "opened_at"),
    ("patients' responses", Response, "submitted_at"),
    ("entries on the list for review", Review, "opened_at"),
]

NOTICES = (
    "Notices are paused. Resume them on the dashboard once the hospital has caught up. The "
    "provider is asked about each, so that none goes out twice."
)
LOGINS = (
    "Staff must log in again. Their passwords, roles and second factors are as they were then, "
    "and recovery codes used since work again."
)


def format_moment(moment: datetime) -> str:
    return timezone.localtime(moment).isoformat(timespec="seconds")


def describe_unknown_losses(complete_until: datetime) -> list[str]:
    return [
        f"Restored. What happened from {format_moment(complete_until)} on is missing:",
        f"- {_what_to_send_again(complete_until)}",
        *_name_earlier_restores(),
        "- Erasures, declines, deaths, withdrawals of consent, reports of wrong numbers and "
        "staff's changes to patients made since then must be repeated.",
        "- Answers given since then are lost, urgent ones and their follow-ups too.",
        f"- {LOGINS}",
        f"- {NOTICES}",
    ]


def _what_to_send_again(complete_until: datetime) -> str:
    since = complete_until - LONGEST_REQUEST
    kept = Message.objects.filter(box=Box.INBOX, received_at__gte=since.replace(microsecond=0))
    ids = ", ".join(str(pk) for pk in kept.order_by("id").values_list("id", flat=True))
    exceptions = f", except those that got these ids: {ids}" if ids else ""
    return f"The hospital must send again every message from {format_moment(since)} on{exceptions}."


def _name_earlier_restores() -> Iterator[str]:
    """Among them is one that a role noticed, if it was started before `after_restore`."""
    for each in Restore.objects.recent().order_by("-at")[1:]:
        yield (
            f"- An earlier restore lost the time from {format_moment(each.complete_until)} to "
            f"{format_moment(each.at)}. Unless that was made up for, all this holds for it too."
        )


def list_losses(complete_until: datetime, actor: audit.Actor) -> list[str]:
    """One line for each kind of thing that only the later database has."""
    find_lost = partial(later_state.find_lost, complete_until=complete_until)
    lines: list[str] = []
    unread: list[str] = []
    subjects: set[str] = set()
    with as_far_as_readable("messages", unread):
        messages = find_lost(Message.objects.filter(box=Box.INBOX), "received_at")
        lines += _list_messages(messages)
        subjects.update(messages.values_list("subject", flat=True))
    for kind, model, made_at in ABOUT_SURVEYS:
        with as_far_as_readable(kind, unread):
            rows = find_lost(model.objects.all(), made_at)
            if lost := list(rows.values_list("assignment__subject", "assignment__number")):
                numbers = ", ".join(number or "(erased)" for _, number in lost)
                lines.append(f"- {len(lost)} {kind}. Their surveys: {numbers}")
                subjects.update(subject for subject, _ in lost)
    with as_far_as_readable("refused requests and dropped files", unread):
        if count := find_lost(RefusedRequest.objects.all(), "first_at").count():
            lines.append(f"- {count} refused requests.")
        if count := find_lost(DroppedFile.objects.all(), "received_at").count():
            lines.append(f"- {count} files from the watched folder.")
    with as_far_as_readable("entries of the audit log", unread):
        entries = find_lost(AuditEntry.objects.all(), "at")
        if actions := Counter(entries.values_list("action", flat=True)):
            counts = ", ".join(f"{action} ({count})" for action, count in actions.items())
            lines.append(f"- {actions.total()} entries of the audit log: {counts}")
    audit.record(actor, phrase("list what a restore lost"), "", subjects=filter(None, subjects))
    return lines + [f"- WARNING: {sentence}" for sentence in unread]


def _list_messages(messages: QuerySet[Message]) -> Iterator[str]:
    if count := messages.count():
        yield f"- {count} messages. The hospital must send these again, in this order:"
    for pk, at, reference in messages.values_list("pk", "received_at", "reference").iterator():
        names = " ".join(filter(None, references.identify(reference)))
        yield f"    #{pk} {format_moment(at)} {reference.get('kind', '')} {names}".rstrip()


def describe_known_losses(
    complete_until: datetime, later_moment: datetime, losses: list[str], repeated: Repeated
) -> list[str]:
    since, until = format_moment(complete_until), format_moment(later_moment)
    lines = [
        f"Restored to {since}. The backup folder goes on to {until}. Lost between these times:",
        *(losses or ["- Nothing that the later database still holds."]),
        "Applied again:",
        f"- {repeated.erasures} erasures, {repeated.declines} declines and wrong numbers, "
        f"{repeated.deaths} deaths and {repeated.withdrawals} withdrawals of consent.",
        "Also:",
        *(f"- WARNING: {sentence}" for sentence in repeated.obstacles),
    ]
    if repeated.not_lifted:
        lines.append(
            f"- {repeated.not_lifted} declines and deaths were lifted since, and are in force."
        )
    return [
        *lines,
        f"- The list has what the database still held at {until}. If rows were deleted before "
        f"that, or another restore lost them, have the hospital send all again from {since} on.",
        f"- What happened after {until} is unknown. The hospital must send that again too.",
        "- Unsent drafts are as they were then.",
        f"- {LOGINS}",
        f"- {NOTICES}",
    ]
