"""The demo's two departments, each with a clinician and a pager, and an escalation for both."""

from django.contrib.auth.models import Group as Role
from django.contrib.auth.models import User

from simulator.settings import pager_url
from survey.models import AlertChannel, Form, Group

DEPARTMENTS = {"ONC": "Oncology", "CARD": "Cardiology"}
# By name: the department, and the minutes after which it is alerted.
PAGERS = {"Oncology": ("ONC", 0), "Cardiology": ("CARD", 0), "Supervisor": (None, 2)}


def ensure(password: str, simulator_url: str) -> None:
    """Create what is missing, and point the pagers at the simulator, whose port is new."""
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
