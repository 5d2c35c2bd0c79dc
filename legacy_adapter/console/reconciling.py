"""The screen "Reconcile", which compares the hospital's list of surveys with ours."""

from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.access import audit, permissions
from inbox.console import downloads
from inbox.console.pages import day_field, page
from inbox.text import writing
from inbox.text.cells import UnreadableFile
from inbox.text.tables import MOST_ROWS
from legacy_adapter.console.uploads import Upload
from legacy_adapter.profile import their_name
from legacy_adapter.repairs.files.reconciling import Report, reconcile

MOST_SHOWN = 200


class ListUpload(Upload):
    needed, most_rows = ["srvyDrawupNo"], MOST_ROWS

    since = day_field(label=gettext_lazy("Since"))
    until = day_field(
        label=gettext_lazy("Until"),
        help_text=gettext_lazy(
            "With either day, only what reached us in that time counts as ours alone."
        ),
    )

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since > until:
            self.add_error("until", _("This is before the first day."))


def show(request: HttpRequest) -> HttpResponseBase:
    permissions.require(request, permissions.VIEW, permissions.EXPORT)
    upload, report = ListUpload(request), None
    if upload.is_valid():
        encoding, actor = upload.cleaned_data["encoding"], audit.web_user(request)
        since, until = upload.cleaned_data["since"], upload.cleaned_data["until"]
        try:
            report = reconcile(upload.read(), encoding, since, until, actor)
        except UnreadableFile as error:
            upload.reject(error.args)
    if report and "download" in request.POST:
        return _download(report)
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


def _download(report: Report) -> HttpResponseBase:
    headings = ["list", their_name("srvyDrawupNo"), "row", "what"]
    rows = [
        (title, finding.number, finding.line, finding.what)
        for title, findings in report.findings.items()
        for finding in findings
    ]
    return downloads.stream_file("reconciliation.csv", writing.as_csv(headings, [rows]))
