"""Finding a subject by what a caller knows, without passing off one owner's subject as another's.

The term is posted, so it reaches no address or log. The results have an address of their own,
for the browser's Back button, which holds only the term's keyed hashes, sealed.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cryptography.exceptions import InvalidTag
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _

from inbox.access import audit, permissions
from inbox.console import wording
from inbox.console.feed import Feed, Summary
from inbox.console.pages import page
from inbox.crypto.cipher import MissingKey
from inbox.crypto.fields import Sealed
from inbox.models import Message
from inbox.phrases import counted, phrase, worded

MOST_ROWS = 500


@dataclass(frozen=True)
class Match:
    column: str
    subject: str
    row: Message | None  # the oldest that matches
    summary: Summary | None
    is_anothers: bool  # the row names a subject that belongs to another owner than the row does


def show(feed: Feed, request: HttpRequest) -> HttpResponse:
    permissions.require(request, permissions.VIEW)
    if term := request.POST.get("term", "").strip():
        return _search(feed, request, term)
    try:
        keys = Sealed.unseal(urlsafe_base64_decode(request.GET["for"]))
    except (KeyError, ValueError, InvalidTag, MissingKey):
        return page(request, "console/search.html", _("Search"))
    matches = list(_find_matches(feed, keys))
    return page(
        request,
        "console/search.html",
        _("Search"),
        results=_list_results(feed, request, matches),
        owner_is_unknown="owner_key" in keys and all(m.column != "owner_key" for m in matches),
        searched=True,
    )


def _search(feed: Feed, request: HttpRequest, term: str) -> HttpResponse:
    keys: dict[str, Any] = feed.search_keys(term)
    if digits := re.fullmatch(r"#?([1-9][0-9]{0,17})", term):
        keys["id"] = int(digits[1])
    matches = list(_find_matches(feed, keys))
    subjects = list(dict.fromkeys(match.subject for match in matches))
    found = audit.describe_rows(sorted({match.row.pk for match in matches if match.row}))
    detail = counted(
        "{count} match, by {rows}", "{count} matches, by {rows}", len(subjects), rows=found
    )
    audit.record(audit.web_user(request), phrase("search"), detail, subjects=subjects)

    if len(subjects) == 1 and _is_beyond_doubt(matches[0], term):
        messages.info(request, f"{_say_what_matched(feed, matches[0])}.")
        return redirect("admin:timeline", subjects[0])
    sealed = urlsafe_base64_encode(Sealed.seal(keys) or b"")
    return redirect(f"{reverse('admin:search')}?for={sealed}")


def _is_beyond_doubt(match: Match, term: str) -> bool:
    """An owner's number that never arrived may happen to equal some number of someone else."""
    if match.is_anothers or match.column == "sender_key":
        return False
    return match.column == "owner_key" or not term.isdecimal()


def _find_matches(feed: Feed, keys: dict[str, Any]) -> Iterator[Match]:
    rows = Message.objects.defer("payload")
    # One query per key: each is a plain index lookup, which an OR with a LIMIT would not be.
    for column in sorted(keys, key=lambda column: column != "owner_key"):  # the owner's first
        key = keys[column]
        alike = feed.keys_of_owner(key) if column == "owner_key" else [key]
        found = rows.filter(**{f"{column}__in": alike})[:MOST_ROWS]
        newest_first = sorted(found, key=lambda row: row.pk, reverse=True)
        oldest = {row.subject: row for row in newest_first}
        subjects = list(dict.fromkeys([*oldest, *feed.subjects_with(column, key)]))
        summaries = feed.summaries(subjects)
        for subject in subjects:
            summary = summaries.get(subject)
            row = oldest.get(subject)
            owner_key = row.owner_key if row and column != "subject" else ""
            is_anothers = bool(summary and owner_key and not _is_owner(feed, owner_key, summary))
            yield Match(column, subject, row, summary, is_anothers)


def _is_owner(feed: Feed, key: str, summary: Summary) -> bool:
    return key == summary.owner_key or summary.owner_key in feed.keys_of_owner(key)


def _list_results(
    feed: Feed, request: HttpRequest, matches: list[Match]
) -> list[tuple[str, str, str]]:
    barred = feed.barred_among(request, [match.subject for match in matches])
    return [
        (
            match.subject,
            _say_what_matched(feed, match),
            _("Another department") if match.subject in barred else _describe_match(feed, match),
        )
        for match in matches
    ]


def _say_what_matched(feed: Feed, match: Match) -> str:
    key = feed.key_names.get(match.column) or phrase("the #id of a row")
    return worded(phrase("Found by {key}", key=key))


def _describe_match(feed: Feed, match: Match) -> str:
    summary, row = match.summary, match.row
    if row and (summary is None or match.is_anothers):
        about_the_row = _("{name}: {what}, received {time}, {state}.").format(
            name=wording.identifiers(row).subject or row,
            what=wording.describe(row),
            time=wording.format_time(row.received_at),
            state=worded(wording.state(row)),
        )
        if summary:
            whose = _("The {subject} is registered for another {owner}.")
        else:
            whose = _("The {subject} is not registered.")
        whose = whose.format(subject=worded(feed.subject_noun), owner=worded(feed.owner_noun))
        return f"{about_the_row} {whose}"
    if summary is None:
        return _("It was removed a moment ago.")
    progress = f"; {summary.progress}" if match.column == "owner_key" and summary.progress else ""
    return f"{summary.name}: {summary.description}{progress}"
