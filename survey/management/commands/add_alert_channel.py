from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from inbox.access import audit
from inbox.phrases import phrase
from survey.alerting.channel_form import ChannelForm
from survey.models import Group


class Command(BaseCommand):
    help = "Adds a channel for urgent alerts: for one group or all, at once or as an escalation."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", metavar="URL", help="an Apprise URL")
        parser.add_argument("--group", metavar="GRP_CD", help="by default, it serves all groups")
        parser.add_argument(
            "--after-minutes",
            metavar="N",
            default="0",
            help="alert it only if an answer has needed someone for that long",
        )
        parser.add_argument("--name", default="", help="who gets it, as in 'Ward 7 pager'")

    @transaction.atomic
    def handle(self, *args: Any, url: str, group: str | None, **options: Any) -> None:
        given = {"address": url, "name": options["name"], "after_minutes": options["after_minutes"]}
        form = ChannelForm(given | {"group": None if group is None else _find_group(group).pk})
        if form.has_error(NON_FIELD_ERRORS, "duplicate"):  # so that a script can run twice
            self.stdout.write(str(form.non_field_errors()[0]))
            return
        if not form.is_valid():
            raise CommandError(" ".join(_faults_in(form)))
        channel = form.save()
        audit.record(
            audit.shell_user(), phrase("add {kind}", kind=phrase("alert channel")), str(channel)
        )
        self.stdout.write(f"Added channel {channel}.")
        self.stdout.write(f"Try it: survey-inbox test_alert_channel {channel.pk}")


def _find_group(code: str) -> Group:
    if group := Group.objects.filter(code=code.strip()).first():
        return group
    known = ", ".join(Group.objects.values_list("code", flat=True)) or "none"
    raise CommandError(f"Group {code} is not registered. Letter case matters. The groups: {known}.")


def _faults_in(form: ChannelForm) -> list[str]:
    flags = {"name": "--name: ", "after_minutes": "--after-minutes: "}
    return [
        f"{flags.get(name, '')}{each}" for name, faults in form.errors.items() for each in faults
    ]
