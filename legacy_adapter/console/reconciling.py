"""The hospital's list against ours, on a page or as a file."""

import csv
from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console.pages import day_field, page
from inbox.text.cells import UnreadableFile, defused
from inbox.text.tables import MOST_ROWS
from legacy_adapter.console.uploads import Upload
from legacy_adapter.profile import their_name
from legacy_adapter.repairs.files.reconciling import Report, reconcile

MOST_SHOWN = 200


class ListUpload(Upload):
    since = day_field(label=gettext_lazy("Since"))
    until = day_field(
        label=gettext_lazy("Until"),
        help_text=gettext_lazy(
            "With either day, only what reached us in that time counts as ours alone."
        ),
    )

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", _("This is before the first day."))
        return self.cleaned_data


def show(request: HttpRequest) -> HttpResponse:
    permissions.require(request, permissions.VIEW, permissions.EXPORT)
    upload = ListUpload(
        request.POST or None,
        request.FILES or None,
        needed=["srvyDrawupNo"],
        most_rows=MOST_ROWS,
    )
    report = None
    if upload.is_valid():
        since, until = upload.cleaned_data["since"], upload.cleaned_data["until"]
        try:
            report = reconcile(*upload.content(), since, until, audit.web_user(request))
        except UnreadableFile as error:
            upload.reject(error.args)
    if report and "download" in request.POST:
        return _as_csv(report)
    findings = report.findings if report else {}
    lists = [(title, len(found), found[:MOST_SHOWN]) for title, found in findings.items() if found]
    return page(
        request,
        "hospital/reconcile.html",
        _("Reconcile"),
        form=upload,
        report=report,
        summary=str(report or ""),
        lists=lists,
    )


def _as_csv(report: Report) -> HttpResponse:
    response = HttpResponse(
        "\ufeff",  # without the mark, Excel misreads UTF-8
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": 'attachment; filename="reconciliation.csv"'},
    )
    writer = csv.writer(response, quoting=csv.QUOTE_ALL)
    writer.writerow(["list", their_name("srvyDrawupNo"), "row", "what"])
    for title, findings in report.findings.items():
        writer.writerows([title, defused(n), line, defused(what)] for n, line, what in findings)
    return response


admin.site.add_screen("reconcile", "reconcile/", show)  # type: ignore[attr-defined]
