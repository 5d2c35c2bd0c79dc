"""One contender's side of a measurement, in a process of its own: `ROLE [JSON arguments]`."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import django
from django.core.management import call_command

from benchmarks.traffic import messages


def screens(token: str, of_uptake: bool = False, of_records: bool = False) -> None:
    """Print each screen's median time in milliseconds."""
    from django.contrib.auth.models import User
    from django.test import Client

    from inbox.sweep import sweep

    client = Client(headers={"Authorization": f"Bearer {token}"})
    user, _ = User.objects.get_or_create(username="bench", is_staff=True, is_superuser=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    jobs: dict[str, Callable[[], Any]] = {
        "sweep": sweep,
        "dashboard": partial(client.get, "/admin/"),
        "inbox list": partial(client.get, "/admin/inbox/inboxmessage/"),
        "outbox list": partial(client.get, "/admin/inbox/outboxentry/"),
        "completed list": partial(client.get, "/admin/inbox/inboxmessage/?status=COMPLETED"),
        "open list": partial(client.get, "/admin/inbox/inboxmessage/?status=OPEN"),
        "failures": partial(client.get, "/admin/failures/"),
        "search": partial(client.post, "/admin/search/", {"term": "#5000"}, follow=True),
        "metrics": partial(client.get, "/metrics"),
    }
    if of_uptake:
        queries = ("grain=day", "grain=week", "grain=month", "grain=month&form=1&group=1")
        jobs = {query: partial(client.get, f"/admin/uptake/?{query}") for query in queries}
    if of_records:
        find = partial(client.post, "/admin/record/", follow=True)
        jobs = {number: partial(find, {"term": number}) for number in ("DEMO-KNEE", "DEMO-WEEKLY")}
        jobs["the list for review"] = partial(client.get, "/admin/reviews/")

    def milliseconds(job: Callable[[], Any]) -> float:
        started = time.perf_counter()
        page = job()
        if page and page.status_code != 200:
            raise RuntimeError(f"{job} answered {page.status_code}")
        return (time.perf_counter() - started) * 1000

    times = {name: [milliseconds(job) for _ in range(11)] for name, job in jobs.items()}
    print(json.dumps({name: statistics.median(each) for name, each in times.items()}))


def main(role: str, arguments: str = "{}") -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "benchmarks.settings"
    django.setup()
    from benchmarks import surveys
    from benchmarks.urls import contender
    from inbox.crypto.fields import Sealed
    from inbox.ledger import statements
    from standalone import roles

    def load(count: int, subjects: int) -> None:
        for message in messages(count, subjects):
            contender.enqueue(message)
            time.sleep(0.001 if subjects < count else 0)  # DBOS orders by the millisecond

    def show_statements() -> None:
        names = ("LOCK", "ADD", "CLAIM", "END", "PROMOTE")
        print(json.dumps({name: getattr(statements, name) for name in names}))

    def seal() -> None:
        reference = {"number": "1", "kind": "SEND", "form": "F", "outcome": "registered"}
        print((Sealed.seal(reference) or b"").hex())

    jobs: dict[str, Callable[..., object]] = {
        "migrate": partial(call_command, "migrate", run_syncdb=True, verbosity=0),
        "purge": partial(call_command, "inbox_purge", older_than_days=0),
        "install": lambda: contender.install(),
        "load": load,
        "seal": seal,
        "statements": show_statements,
        "screens": screens,
        "fill surveys": surveys.fill,
        "add a record": surveys.add_a_years_record,
        "count uptake": surveys.count_uptake,
        "export": surveys.export,
        "web": roles.run_web,
        "mllp": roles.run_mllp,
        "work": contender.work,
    }
    jobs[role](**json.loads(arguments))


if __name__ == "__main__":
    main(*sys.argv[1:])
