from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox import requeue
from inbox.access import audit
from inbox.models import Box, Message


class Command(BaseCommand):
    help = "Requeues DEAD messages, with the later DEAD ones of their subjects."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("ids", metavar="ID", type=int, nargs="*")
        parser.add_argument("--all-dead", action="store_true", help="in both inbox and outbox")
        parser.add_argument("--box", choices=Box.values, help="limit --all-dead to one of them")
        parser.add_argument(
            "--include-superseded",
            action="store_true",
            help="also those whose subject has a later completed or dismissed message",
        )
        parser.add_argument("--per-minute", type=int, metavar="N", help="pace the requeue")
        parser.add_argument("--dry-run", action="store_true")

    def handle(self, *args: Any, ids: list[int], **options: Any) -> None:
        if bool(ids) == options["all_dead"]:
            raise CommandError("Give either ids or --all-dead.")
        if options["per_minute"] is not None and options["per_minute"] < 1:
            raise CommandError("--per-minute must be 1 or more.")
        chosen = Message.objects.dead()
        if ids:
            chosen = chosen.filter(id__in=ids)
            if others := sorted(set(ids) - set(chosen.values_list("id", flat=True))):
                raise CommandError(
                    f"Not DEAD, dismissed or unknown: {audit.describe_rows(others)}. "
                    "Nothing was requeued."
                )
        if options["box"]:
            chosen = chosen.filter(box=options["box"])

        plan = requeue.plan(chosen, options["include_superseded"])
        left_out = list(plan.left_out.values_list("id", flat=True))
        if options["dry_run"]:
            revived = list(plan.revived.values_list("id", flat=True))
            self.stdout.write(f"Would requeue {audit.describe_rows(revived)}")
        else:
            steps = requeue.requeue(chosen, options["include_superseded"], options["per_minute"])
            revived = audit.record_each(audit.shell_user(), audit.REQUEUE, steps)
            self.stdout.write(f"Requeued {audit.describe_rows(revived)}")
        if left_out:
            self.stdout.write(
                f"Left out as superseded (see --include-superseded): "
                f"{audit.describe_rows(left_out)}"
            )
