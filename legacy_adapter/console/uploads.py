"""The form for one of the hospital's files, which is read in memory and never kept."""

from collections.abc import Iterable, Sequence

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from inbox.phrases import worded
from inbox.text import tables
from legacy_adapter.repairs.files.listing import name_headings


class Upload(forms.Form):
    needed: Sequence[str]  # the fields that must have a column
    most_rows: int

    file = forms.FileField(
        label=_("File"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"})
    )
    encoding = forms.ChoiceField(
        label=_("Encoding"), choices=tables.ENCODINGS, help_text=_("Only CSV needs it.")
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST or None, request.FILES or None)
        size, headings = tables.MAX_BYTES // 2**20, worded(name_headings(self.needed))
        words = _("CSV or xlsx, of up to {size} MiB and {most} rows, with {headings}.")
        help_text = words.format(size=size, most=f"{self.most_rows:,}", headings=headings)
        self.fields["file"].help_text = help_text

    def read(self) -> bytes:
        return bytes(self.cleaned_data["file"].read(tables.MAX_BYTES + 1))

    def reject(self, causes: Iterable[str]) -> None:
        self.add_error("file", forms.ValidationError([worded(cause) for cause in causes]))
