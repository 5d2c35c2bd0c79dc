from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from standalone import family


class Command(BaseCommand):
    help = "Runs web, mllp, beat and the workers together, in less memory than they take apart."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--pids", type=Path, metavar="FILE", help="list their ids here")

    def handle(self, *args: Any, pids: Path | None, **options: Any) -> None:
        family.run(workers_only=False, pid_file=pids)
