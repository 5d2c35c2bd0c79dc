"""Checking and saving a channel, for the screen and the command alike."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from inbox.alerts import channels
from inbox.checks import why_alerts_would_lack_a_link
from inbox.phrases import worded
from survey.models import AlertChannel

LONGEST_URL = 4000
SECOND_URL = re.compile(r"[,;\s][a-z0-9]+://", re.IGNORECASE)  # as a setting lists them


class ChannelForm(forms.ModelForm):
    address = forms.CharField(
        label=gettext_lazy("Apprise URL"),
        max_length=LONGEST_URL,
        widget=forms.TextInput({"size": 60, "autocomplete": "off", "spellcheck": "false"}),
        help_text=gettext_lazy(
            "For example, mailtos://user:password@mail.example.org?to=ward7@example.org. "
            "It is kept encrypted, and is not shown again."
        ),
    )

    class Meta:
        model = AlertChannel
        fields = ["name", "address", "group", "after_minutes"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["group"].empty_label = _("All departments")  # type: ignore[attr-defined]
        if self.instance.pk:
            self.fields["address"].required = False
            self.fields["address"].help_text = _("Leave it empty to keep the URL that it has.")

    def clean_address(self) -> str:
        url: str = self.cleaned_data["address"] or self.instance.url
        if SECOND_URL.search(url):
            raise forms.ValidationError(_("Add one URL at a time."))
        service = channels.name_service(url)
        if not service:
            raise forms.ValidationError(_("Apprise cannot read this URL."))
        self.instance.url, self.instance.service = url, service
        return url

    def clean(self) -> None:
        if why := why_alerts_would_lack_a_link():
            words = _("The setting ADMIN_URL is needed: {why}.")
            raise forms.ValidationError(words.format(why=worded(why)))
        if self.errors:
            return
        given = self.cleaned_data
        others = AlertChannel.objects.exclude(pk=self.instance.pk)
        for other in others.filter(group=given["group"], after_minutes=given["after_minutes"]):
            if other.url == given["address"]:
                words = _("It is there already, as {channel}.")
                raise forms.ValidationError(words.format(channel=other), code="duplicate")
