"""All that is stored, as the product reads it. A release and today's code both run this."""

import csv
import io
import json
import tempfile
from datetime import datetime
from pathlib import Path

from django.apps import apps
from django.contrib.auth.models import Group, User
from django.core.management import call_command
from django.db import transaction
from django.test import Client

from inbox.models import Message
from survey.models import Assignment, Form
from testbed.stack import KEY

APPS = ("inbox", "legacy_adapter", "logins", "survey")
# A backup writes a heartbeat, and a trigger notes each survey that a migration touches.
BOOKKEEPING = ("Heartbeat", "UptakeChange")
LISTS = ("inboxmessage", "outboxentry")


@transaction.atomic
def everything(format_number, read_key):
    """What a release of this format could read. `read_key` is the key for reading answers."""
    read = {"rows": _rows(), "people": _people(), "counts": _counts()}
    read |= {"routes": _routes(read_key), "exports": _exports()}
    if format_number >= 2:
        read |= {"statuses": _statuses(), "tables": _tables_of_answers()}
    transaction.set_rollback(True)  # looking leaves a login and audit entries
    return json.loads(json.dumps(read, default=_as_text))


def _rows():
    """By model, with sealed values opened."""
    return {
        model._meta.label: list(model.objects.order_by("pk").values())
        for model in apps.get_models()
        if model._meta.app_label in APPS
        and not model._meta.proxy
        and model.__name__ not in BOOKKEEPING
    }


def _people():
    return {
        group.name: {
            "members": sorted(user.username for user in group.user_set.all()),
            "may": sorted(group.permissions.values_list("codename", flat=True)),
        }
        for group in Group.objects.all()
    }


def _get(path, key):
    answer = Client().get(f"/api/legacy/{path}", headers={"Authorization": f"Bearer {key}"})
    return json.loads(answer.content)


def _routes(read_key):
    messages = [f"messages/{row.pk}" for row in Message.objects.filter(topic="registration")]
    responses = [f"surveys/{survey.number}/response" for survey in Assignment.objects.all()]
    return {path: _get(path, KEY) for path in messages} | {
        path: _get(path, read_key) for path in responses
    }


def _statuses():
    numbers = Assignment.objects.values_list("number", flat=True)
    return {number: _get(f"surveys/{number}", KEY) for number in numbers}


def _tables_of_answers():
    """The rows of each form's export, by survey number."""
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "answers.csv")
        for form in Form.objects.exclude(questionnaire=None):
            arguments = (form.code, str(file), "--identifiers", "--reason=A test")
            call_command("export_responses", *arguments, stdout=io.StringIO())
            with file.open(encoding="utf-8-sig", newline="") as table:
                rows |= {row["survey_number"]: row for row in csv.DictReader(table)}
    return rows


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
