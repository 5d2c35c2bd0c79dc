"""Procrastinate, with a lock per subject."""

from django.core.management import call_command
from django.db import transaction
from procrastinate.contrib.django import app

from benchmarks.contenders import Json, four_inserts, in_processes


@app.task(name="process")
@transaction.atomic
def process(message: Json) -> None:
    four_inserts(message)


def enqueue(message: Json) -> None:
    process.configure(lock=message["srvyDrawupNo"]).defer(message={**message})


def work(processes: int, concurrency: float, polling: float) -> None:
    options = [f"--concurrency={int(concurrency)}", f"--fetch-job-polling-interval={polling}"]
    in_processes(processes, lambda _: call_command("procrastinate", "worker", *options))
