"""The form for one of the hospital's files, which is read in memory and never kept."""

from typing import Any

from django import forms

from inbox.text import tables


class Upload(forms.Form):
    file = forms.FileField(widget=forms.FileInput({"accept": ".csv,.tsv,.txt,.xlsx"}))
    encoding = forms.ChoiceField(choices=tables.ENCODINGS, help_text="Only CSV needs it.")

    def __init__(self, *args: Any, columns: str, most_rows: int) -> None:
        super().__init__(*args)
        limits = f"{tables.MAX_BYTES // 2**20} MiB and {most_rows:,} rows"
        self.fields["file"].help_text = f"CSV or xlsx, of up to {limits}, with {columns}."

    def content(self) -> tuple[bytes, str]:
        """The file's bytes, and its encoding."""
        return self.cleaned_data["file"].read(tables.MAX_BYTES + 1), self.cleaned_data["encoding"]
