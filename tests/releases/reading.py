"""All that is stored, as the product reads it. A release and today's code both run this."""

import io
import json
from datetime import datetime

from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from inbox.models import Message
from survey.models import Assignment
from testbed.stack import KEY

LISTS = ("inboxmessage", "outboxentry")


@transaction.atomic
def everything():
    read = {"rows": _rows(), "people": _people(), "routes": _routes(), "counts": _counts()}
    read["exports"] = _exports()
    transaction.set_rollback(True)  # looking leaves a login and audit entries
    return json.loads(json.dumps(read, default=_as_text))


def _rows():
    """By model, with sealed values opened. Heartbeats are left out: a backup writes one."""
    return {
        model._meta.label: list(model.objects.order_by("pk").values())
        for app in ("inbox", "survey")
        for model in apps.get_app_config(app).get_models()
        if not model._meta.proxy and model.__name__ != "Heartbeat"
    }


def _people():
    return {
        group.name: {
            "members": sorted(user.username for user in group.user_set.all()),
            "may": sorted(group.permissions.values_list("codename", flat=True)),
        }
        for group in Group.objects.all()
    }


def _routes():
    hospital = Client(headers={"Authorization": f"Bearer {KEY}"})
    paths = [f"messages/{row.pk}" for row in Message.objects.filter(topic="registration")]
    paths += [f"surveys/{survey.number}/response" for survey in Assignment.objects.all()]
    return {path: json.loads(hospital.get(f"/api/legacy/{path}").content) for path in paths}


def _counts():
    output = io.StringIO()
    call_command("inbox_status", "--json", stdout=output)
    status = json.loads(output.getvalue())
    return {name: status[name] for name in ("inbox", "outbox", "paused")}


def _exports():
    operator = Client()
    operator.force_login(
        User.objects.get(username="operator"), "django.contrib.auth.backends.ModelBackend"
    )
    choice = {"action": "export", "index": 0, "select_across": 1, "_selected_action": 1}
    return {
        name: operator.post(f"/admin/inbox/{name}/", choice).getvalue().decode().splitlines()
        for name in LISTS
    }


def _as_text(value):
    if isinstance(value, bytes):
        return value.decode("latin-1")
    return value.isoformat() if isinstance(value, datetime) else str(value)
