from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox import topics
from inbox.access import audit
from inbox.give_up import give_up
from inbox.models import Message


class Command(BaseCommand):
    help = "Makes open messages DEAD, so that the later ones of their subjects go on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", metavar="ID", type=int, nargs="+")
        parser.add_argument("--reason", required=True, metavar="TEXT", help="for the audit log")
        parser.add_argument("--dry-run", action="store_true")

    def handle(self, *args: Any, ids: list[int], reason: str, **options: Any) -> None:
        if not reason.strip():
            raise CommandError("--reason must not be blank.")
        chosen = Message.objects.open().filter(id__in=ids)
        found = dict(chosen.order_by("id").values_list("id", "topic"))
        if others := sorted(set(ids) - set(found)):
            raise CommandError(
                f"Not open, or unknown: {audit.describe_rows(others)}. Nothing was changed."
            )

        if options["dry_run"]:
            self.stdout.write(f"Would give up on {audit.describe_rows(list(found))}")
        else:
            done = audit.record_each(audit.shell_user(), audit.GIVE_UP, give_up(chosen), reason)
            self.stdout.write(f"Gave up on {audit.describe_rows(done)}")
            if in_hand := list(chosen.values_list("id", flat=True)):
                self.stdout.write(
                    f"With a worker, and DEAD once that attempt has failed: "
                    f"{audit.describe_rows(in_hand)}"
                )
        for topic in map(topics.named, sorted(set(found.values()))):
            if words := topic.consequences.of_giving_up:
                self.stdout.write(f"{topic.label}: {words}")
