"""Urgent answers in two departments, and the pagers that hear of them."""

import pytest
from django.contrib.auth.models import Group as Role
from django.contrib.auth.models import User
from django.test import Client

from simulator.settings import pager_url
from survey.models import FollowUp, Form, Group
from tests.support.driving import command, notify, send
from tests.support.patient import URGENT, Page

CLOSE = {"close": 1, "outcome": "care_arranged", "note": "Her son brings her in"}


@pytest.fixture
def pager(simulator, configure):
    configure(URGENT_ALERT_URLS=[pager_url(simulator.url)])
    return simulator.alerts


@pytest.fixture
def follow_up(marked, pager):
    Page(marked).send(**URGENT)
    return FollowUp.objects.get()


@pytest.fixture
def its_page(follow_up):
    return page_of(follow_up)


@pytest.fixture
def cardiology(simulator):
    """Beside ONC. The simulator's survey code CARD1 is its own."""
    group = Group.objects.create(code="CARD", name="Cardiology")
    Form.objects.get(code="PAIN01").groups.add(group)
    return group


def page_of(follow_up):
    return f"/admin/survey/followup/{follow_up.pk}/change/"


def answer_urgently(simulator, number, code="SV2", **fields):
    send(srvyDrawupNo=number, srvyNo=code, **fields)
    notify()
    Page(simulator.alimtalk.messages[-1]["url"]).send(**URGENT)
    return FollowUp.objects.latest("pk")


def add_pager(simulator, name, *flags):
    return command("add_alert_channel", pager_url(simulator.url, name), *flags)


def paged(simulator):
    """The pagers that have had an alert since this was last asked. "" is URGENT_ALERT_URLS."""
    names = sorted(alert["pager"] for alert in simulator.alerts)
    simulator.alerts.clear()
    return names


def member_of(code, role="Clinician"):
    user = User.objects.create_user(f"{role} of {code}", is_staff=True)
    user.groups.add(Role.objects.get(name=role))
    user.departments.add(Group.objects.get(code=code))
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def untaken():
    return FollowUp.objects.open().filter(taken_at=None)
