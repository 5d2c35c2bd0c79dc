"""The broker carries only wake-ups. Losing one costs a sweep's delay, and a double is harmless."""

from collections import Counter
from typing import Any

from celery import current_app
from django.db import transaction

from inbox.background.batcher import Batcher

# With this many waiting, every free worker is about to look anyway.
ENOUGH_WAITING = 8


def wake_on_commit(topic: str) -> None:
    transaction.on_commit(lambda: wake(topic))


def wake(topic: str) -> None:
    """Have a worker look at the topic. Never blocks and never raises."""
    _batcher.add({topic: 1})


def _publish(topics: Counter[str]) -> None:
    with current_app.producer_or_acquire() as producer:
        for topic in topics:
            try:
                queue = current_app.amqp.queues[topic](producer.channel)
                declared: Any = queue.queue_declare()
                if declared.message_count < ENOUGH_WAITING:
                    current_app.send_task("inbox.drain", [topic], queue=topic, producer=producer)
            except Exception:
                producer.connection.collect()  # or the pool would keep the dead connection
                raise


_batcher = Batcher("wake a worker", _publish, rest=0.2)
