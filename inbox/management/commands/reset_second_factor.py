from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError, CommandParser

from inbox.access import audit
from inbox.logins import factors


class Command(BaseCommand):
    help = "Removes a user's second factor and recovery codes, and ends that user's logins."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username", metavar="USERNAME")

    def handle(self, *args: Any, username: str, **options: Any) -> None:
        user = User.objects.filter(username=User.normalize_username(username)).first()
        if user is None:
            raise CommandError(f"There is no user named {username}. Nothing was changed.")
        ended = factors.reset(user, audit.shell_user())
        if ended is None:
            raise CommandError(f"{username} has no second factor. Nothing was changed.")

        self.stdout.write(f"Removed the second factor and the recovery codes of {username}.")
        self.stdout.write(f"Open logins ended: {ended}.")
        self.stdout.write(
            "The next login with the password must set up a new one."
            if settings.ENV.REQUIRE_SECOND_FACTOR
            else "The password alone now logs in, unless REQUIRE_SECOND_FACTOR is on at the server."
        )
