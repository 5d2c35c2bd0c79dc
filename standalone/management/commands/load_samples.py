from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group as Role
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand
from django.db import transaction

from inbox.models import Message
from simulator.settings import pager_url
from standalone import demo, sample_forms, sample_plans
from standalone.errors import CannotStart
from survey.models import AlertChannel, Form, Group, Plan

DEMO_ADMIN = {"username": "admin", "first_name": "Demo"}
DEPARTMENTS = {"ONC": "Oncology", "CARD": "Cardiology", "ORTH": "Orthopaedics"}
# By name: the department, and the minutes after which it is alerted.
PAGERS: dict[str, tuple[str | None, int]] = {
    name: (code, 0) for code, name in DEPARTMENTS.items()
} | {"Supervisor": (None, 2)}


class Command(BaseCommand):
    help = "Loads the demo's users, forms, plans and alert channels. `up --demo` runs this."

    @transaction.atomic
    def handle(self, *args: Any, **options: Any) -> None:
        password_file = demo.password_file(settings.HOME)
        if not password_file.exists():
            raise CannotStart("This home is no demo's. Run `up --demo`.")
        if not User.objects.filter(**DEMO_ADMIN).exists():
            self._load(password_file.read_text())
        _ensure_departments(password_file.read_text(), settings.ENV.HOSPITAL_URL)
        if not Plan.objects.exists():
            sample_plans.load()

    def _load(self, password: str) -> None:
        if User.objects.exists() or Message.objects.exists():
            raise CannotStart(
                "The database of DATABASE_URL is in use. The demo needs an empty one."
            )
        User.objects.create_superuser(email="", password=password, **DEMO_ADMIN)
        sample_forms.load(with_urgent_answers=True)


def _ensure_departments(password: str, simulator_url: str) -> None:
    """Create the missing clinicians and pagers. The simulator's port is new at each start."""
    for code, name in DEPARTMENTS.items():
        department, _ = Group.objects.update_or_create(code=code, defaults={"name": name})
        for form in Form.objects.filter(code="PAIN01"):
            form.groups.add(department)
        if not User.objects.filter(username=name.lower()).exists():
            clinician = User.objects.create_user(name.lower(), password=password, is_staff=True)
            clinician.groups.add(Role.objects.get(name="Clinician"))
            department.members.add(clinician)
    for name, (group, minutes) in PAGERS.items():
        url = pager_url(simulator_url, name)
        if not AlertChannel.objects.filter(name=name).update(url=url):
            served = Group.objects.filter(code=group).first()
            AlertChannel.objects.create(
                name=name, url=url, service="JSON", group=served, after_minutes=minutes
            )
