"""An ORM row and one Celery task per message, with connections reused. It keeps no order."""

from celery import shared_task
from django.db import transaction

from benchmarks.contenders import Json, four_inserts
from benchmarks.models import TextbookRow
from config.celery import app
from standalone import roles


@shared_task(name="textbook")
@transaction.atomic
def process(row_id: int) -> None:
    row = TextbookRow.objects.select_for_update().get(id=row_id)
    if row.status == "RECEIVED":
        four_inserts(row.payload)
        row.status = "COMPLETED"
        row.save(update_fields=["status"])


def enqueue(message: Json) -> None:
    process.apply_async((TextbookRow.objects.create(payload=message).pk,), queue="textbook")


def work(processes: int, prefetch: float) -> None:
    app.conf["CELERY_WORKER_PREFETCH_MULTIPLIER"] = int(prefetch)
    roles.run_celery_worker("textbook", processes)
