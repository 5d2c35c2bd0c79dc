"""Staff in a browser, at the shared install."""

import pytest

from tests.support.driving import PATIENT

PASSWORD = "correct horse battery"
ADD_USERS = f"""
from django.contrib.auth.models import Group, User
for group in Group.objects.all():
    group.user_set.add(User.objects.create_user(group.name, password={PASSWORD!r}, is_staff=True))
colleague = User.objects.create_user("Colleague", password={PASSWORD!r}, is_staff=True)
colleague.groups.add(Group.objects.get(name="Operator"))
for name in ("Oncologist", "Cardiologist"):
    clinician = User.objects.create_user(name, password={PASSWORD!r}, is_staff=True)
    clinician.groups.add(Group.objects.get(name="Clinician"))
User.objects.create_superuser("Administrator", password={PASSWORD!r})
"""


@pytest.fixture(scope="session")
def _users(shared_stack):
    shared_stack.command("shell", "--command", ADD_USERS)


@pytest.fixture
def log_in(running, _users, new_page):
    """It also sees to it that no page calls another host, or has a patient in its address."""

    def as_user(name, **screen):
        page = new_page(**screen)
        page.on("request", lambda request: addresses.append(request.url))
        page.goto(running.url)
        page.locator("#id_username").fill(name)
        page.locator("#id_password").fill(PASSWORD)
        page.locator("#login-form [type=submit]").click()
        page.wait_for_url(f"{running.url}/admin/")
        return page

    addresses = []
    yield as_user
    assert all(address.startswith(running.url) for address in addresses)
    assert not [address for address in addresses if PATIENT in address]


def search(page, term):
    page.get_by_role("searchbox", name="Search").fill(term)
    page.get_by_role("button", name="Find").click()
