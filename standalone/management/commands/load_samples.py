from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand
from django.db import transaction

from inbox.models import Message
from standalone import demo, demo_staff, sample_forms
from standalone.errors import CannotStart

DEMO_ADMIN = {"username": "admin", "first_name": "Demo"}


class Command(BaseCommand):
    help = "Loads the demo's users, forms and alert channels. `up --demo` runs this."

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        password_file = demo.password_file(settings.HOME)
        if not password_file.exists():
            raise CannotStart("This home is no demo's. Run `up --demo`.")
        if not User.objects.filter(**DEMO_ADMIN).exists():
            self._load(password_file.read_text())
        demo_staff.ensure(password_file.read_text(), settings.ENV.HOSPITAL_URL)

    def _load(self, password: str) -> None:
        if User.objects.exists() or Message.objects.exists():
            raise CannotStart(
                "The database of DATABASE_URL is in use. The demo needs an empty one."
            )
        User.objects.create_superuser(email="", password=password, **DEMO_ADMIN)
        sample_forms.load(with_urgent_answers=True)
