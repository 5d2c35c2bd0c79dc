"""What a restore tells the administrator."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import partial

from django.db.models import QuerySet
from django.utils import timezone

from inbox.access import audit
from inbox.models import AuditEntry, Box, Message
from inbox.phrases import phrase
from legacy_adapter.models import DroppedFile, RefusedRequest
from standalone.restoring import later_state
from standalone.restoring.repeating import Repeated
from survey.lifecycle import references
from survey.models import FollowUp, Response, Review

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
    newest = Message.objects.filter(box=Box.INBOX).order_by("-id").values_list("id", flat=True)
    last_kept = f" The last message that we have got the id {newest[0]}." if newest else ""
    return [
        f"Restored. What happened from {format_moment(complete_until)} on is missing:",
        f"- The hospital must send again every message from that time on.{last_kept}",
        "- Erasures, declines, deaths, withdrawals of consent, reports of wrong numbers and "
        "staff's changes to patients made since then must be repeated.",
        "- Answers given since then are lost, urgent ones and their follow-ups too.",
        f"- {LOGINS}",
        f"- {NOTICES}",
    ]


def list_losses(complete_until: datetime, actor: audit.Actor) -> list[str]:
    """One line for each kind of thing that only the later database has."""
    find_lost = partial(later_state.find_lost, complete_until=complete_until)
    messages = find_lost(Message.objects.filter(box=Box.INBOX), "received_at")
    surveys = {
        "urgent follow-ups. TELL A CLINICIAN NOW": find_lost(FollowUp.objects.all(), "opened_at"),
        "patients' responses": find_lost(Response.objects.all(), "submitted_at"),
        "entries on the list for review": find_lost(Review.objects.all(), "opened_at"),
    }
    lines = list(_list_messages(messages))
    subjects = set(messages.values_list("subject", flat=True))
    for kind, rows in surveys.items():
        if lost := list(rows.values_list("assignment__subject", "assignment__number")):
            numbers = ", ".join(number or "(erased)" for _, number in lost)
            lines.append(f"- {len(lost)} {kind}. Their surveys: {numbers}")
            subjects |= {subject for subject, _ in lost}
    if count := find_lost(RefusedRequest.objects.all(), "first_at").count():
        lines.append(f"- {count} refused requests.")
    if count := find_lost(DroppedFile.objects.all(), "received_at").count():
        lines.append(f"- {count} files from the watched folder.")
    actions = Counter(find_lost(AuditEntry.objects.all(), "at").values_list("action", flat=True))
    if actions:
        counts = ", ".join(f"{action} ({count})" for action, count in actions.items())
        lines.append(f"- {actions.total()} entries of the audit log, with what they did: {counts}")
    audit.record(actor, phrase("list what a restore lost"), "", subjects=filter(None, subjects))
    return lines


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
        *(losses or ["- No message, answer or follow-up."]),
        "Applied again:",
        f"- {repeated.erasures} erasures, {repeated.declines} declines and wrong numbers, "
        f"{repeated.deaths} deaths and {repeated.withdrawals} withdrawals of consent.",
        "Also:",
        *(f"- AN ERASURE IS INCOMPLETE, because {why}." for why in repeated.obstacles),
    ]
    if repeated.not_lifted:
        lines.append(
            f"- {repeated.not_lifted} declines and deaths were lifted since, and are in force."
        )
    return [
        *lines,
        f"- What happened after {until} is unknown. The hospital must send that again too.",
        "- Unsent drafts are as they were then.",
        f"- {LOGINS}",
        f"- {NOTICES}",
    ]
