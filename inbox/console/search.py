"""Finding a survey by what a caller knows. The term is posted, so it reaches no address or log."""

from typing import TYPE_CHECKING

from django.db.models import Q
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

    conditions = [Q(**{column: key}) for column, key in site.search_keys(term).items()]
    if (digits := term.removeprefix("#")).isdecimal() and len(digits) < 19 and digits[0] != "0":
        conditions.append(Q(id=digits))
    rows = Message.objects.only("topic", "subject", "reference", "received_at")
    # One query per key: each is a plain index lookup, which an OR with a LIMIT would not be.
    matches = [row for condition in conditions for row in rows.filter(condition)[:MOST_ROWS]]
    first_rows = {row.subject: row for row in sorted(matches, key=lambda row: -row.pk)}
    subjects = list(dict.fromkeys([*first_rows, *site.subjects_matching(term)]))
    found = audit.rows(sorted(row.pk for row in first_rows.values()))
    audit.record(audit.web_user(request), "search", f"{len(subjects)} survey(s), by {found}")

    if len(subjects) == 1:
        return redirect("admin:timeline", subjects[0])
    summaries = site.summaries(subjects)
    results = [
        (subject, summaries.get(subject) or _unregistered(first_rows[subject]))
        for subject in subjects
    ]
    return site.page(request, "console/search.html", "Search", results=results, searched=True)


def _unregistered(row: Message) -> str:
    return (
        f"{row.reference.get('number', row)}: {wording.describe(row)}, "
        f"received {wording.clock(row.received_at)}; not registered"
    )
