"""The form for one of the hospital's files, which is read in memory and never kept."""

from collections.abc import Iterable, Sequence
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from inbox.phrases import worded
from inbox.text import tables
from legacy_adapter.repairs.files.listing import headings_of


class Upload(forms.Form):
    file = forms.FileField(
        label=_("File"), widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"})
    )
    encoding = forms.ChoiceField(
        label=_("Encoding"), choices=tables.ENCODINGS, help_text=_("Only CSV needs it.")
    )

    def __init__(self, *args: Any, needed: Sequence[str], most_rows: int) -> None:
        super().__init__(*args)
        self.fields["file"].help_text = _(
            "CSV or xlsx, of up to {size} MiB and {most} rows, with {headings}."
        ).format(
            size=tables.MAX_BYTES // 2**20,
            most=f"{most_rows:,}",
            headings=worded(headings_of(needed)),
        )

    def content(self) -> tuple[bytes, str]:
        """The file's bytes, and its encoding."""
        return self.cleaned_data["file"].read(tables.MAX_BYTES + 1), self.cleaned_data["encoding"]

    def reject(self, causes: Iterable[str]) -> None:
        self.add_error("file", forms.ValidationError([worded(cause) for cause in causes]))
