from argparse import ArgumentTypeError
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from inbox.text import dates
from standalone.restore import restore


class Command(BaseCommand):
    help = (
        "Restores a backup folder or a dump into an empty SURVEY_INBOX_HOME, with notices paused."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("source", metavar="FOLDER_OR_FILE", type=Path)
        parser.add_argument("--secrets", type=Path, help="the old home's secrets.env")
        parser.add_argument(
            "--until",
            metavar="TIME",
            type=_read_time,
            help="such as '2027-01-31 14:05', in TIME_ZONE; by default, the folder's last moment",
        )

    def handle(self, *args: Any, source: Path, secrets: Path | None, **options: Any) -> None:
        restore(settings.HOME, source, secrets, options["until"])


def _read_time(text: str) -> datetime:
    try:
        moment = dates.read_time(text)
    except dates.UnreadableDate as error:
        raise ArgumentTypeError(f"{text} {error.fault}.") from None
    if moment is None:
        raise ArgumentTypeError(f"'{text}' is no time.")
    return moment
