"""Finding a subject by what a caller knows. The term is posted, so it reaches no address or log."""

import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from inbox.access import audit, permissions
from inbox.console import wording
from inbox.console.feed import Feed
from inbox.console.pages import page
from inbox.models import Message

MOST_ROWS = 500


def show(feed: Feed, request: HttpRequest) -> HttpResponse:
    permissions.require(request, permissions.VIEW)
    term = request.POST.get("term", "").strip()
    if not term:
        return page(request, "console/search.html", "Search")

    rows = Message.objects.only("topic", "subject", "reference", "received_at")
    # One query per key: each is a plain index lookup, which an OR with a LIMIT would not be.
    keys = feed.search_keys(term).items()
    matches = [row for column, key in keys for row in rows.filter(**{column: key})[:MOST_ROWS]]
    known = {*(row.subject for row in matches), *feed.subjects_matching(term)}
    digits = re.fullmatch(r"#?([1-9][0-9]{0,17})", term)
    by_id = list(rows.filter(id=digits[1])) if digits else []
    first_rows = {row.subject: row for row in sorted(matches + by_id, key=lambda row: -row.pk)}
    subjects = [*first_rows, *(known - first_rows.keys())]
    found = audit.rows(sorted(row.pk for row in first_rows.values()))
    detail = f"{len(subjects)} {feed.subject_noun}(s), by {found}"
    audit.record(audit.web_user(request), "search", detail)

    # A number that never arrived may happen to be the id of someone else's message.
    if len(subjects) == 1 and (known or term.startswith("#")):
        return redirect("admin:timeline", subjects[0])
    summaries = feed.summaries(subjects)
    results = [
        (subject, summaries.get(subject) or _unregistered(first_rows[subject]), subject in known)
        for subject in subjects
    ]
    return page(request, "console/search.html", "Search", results=results, searched=True)


def _unregistered(row: Message) -> str:
    return (
        f"{wording.identifiers(row).subject or row}: {wording.describe(row)}, "
        f"received {wording.clock(row.received_at)}; not registered"
    )
