"""Finding a survey by what a caller knows. The term is posted, so it reaches no address or log."""

import re
from typing import TYPE_CHECKING

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from inbox import audit
from inbox.console import roles, wording
from inbox.models import Message

if TYPE_CHECKING:
    from inbox.console.site import Console

MOST_ROWS = 500


def show(site: "Console", request: HttpRequest) -> HttpResponse:
    roles.require(request, roles.VIEW)
    term = request.POST.get("term", "").strip()
    if not term:
        return site.page(request, "console/search.html", "Search")

    rows = Message.objects.only("topic", "subject", "reference", "received_at")
    # One query per key: each is a plain index lookup, which an OR with a LIMIT would not be.
    keys = site.search_keys(term).items()
    matches = [row for column, key in keys for row in rows.filter(**{column: key})[:MOST_ROWS]]
    known = {*(row.subject for row in matches), *site.subjects_matching(term)}
    digits = re.fullmatch(r"#?([1-9][0-9]{0,17})", term)
    by_id = list(rows.filter(id=digits[1])) if digits else []
    first_rows = {row.subject: row for row in sorted(matches + by_id, key=lambda row: -row.pk)}
    subjects = [*first_rows, *(known - first_rows.keys())]
    found = audit.rows(sorted(row.pk for row in first_rows.values()))
    audit.record(audit.web_user(request), "search", f"{len(subjects)} survey(s), by {found}")

    # A patient number that never arrived may happen to be the id of someone else's message.
    if len(subjects) == 1 and (known or term.startswith("#")):
        return redirect("admin:timeline", subjects[0])
    summaries = site.summaries(subjects)
    results = [
        (subject, summaries.get(subject) or _unregistered(first_rows[subject]), subject in known)
        for subject in subjects
    ]
    return site.page(request, "console/search.html", "Search", results=results, searched=True)


def _unregistered(row: Message) -> str:
    return (
        f"{row.reference.get('number', row)}: {wording.describe(row)}, "
        f"received {wording.clock(row.received_at)}; not registered"
    )
