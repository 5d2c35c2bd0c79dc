from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from standalone import roles
from standalone.supervisor import Supervisor


class Command(BaseCommand):
    help = "Runs the urgent worker, and one for each queue. SIGTERM lets them finish their work."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", choices=roles.worker_names(), help="run only this one")

    def handle(self, *args: Any, queue: str | None, **options: Any) -> None:
        if queue:
            roles.run_worker(queue)
            return
        with Supervisor(grace_seconds=settings.ENV.INBOX_LEASE_SECONDS + 5) as supervisor:
            supervisor.handle_signals()
            roles.fork_workers(supervisor)
            supervisor.run_until_stopped()
