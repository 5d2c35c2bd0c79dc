"""Prometheus' view. The gauges are read from PostgreSQL at each scrape, so none can go stale."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from django.conf import settings
from django.db import OperationalError
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from redis.exceptions import RedisError

from inbox import storage
from inbox.models import Status
from inbox.monitoring import services, status, vitals
from inbox.storage import Storage
from inbox.telemetry import meters

PREFIX = "survey_inbox_"


class Exposition(Collector):
    def collect(self) -> Iterator[Metric]:
        for name, read in (("database", _read_ledger), ("redis", _read_meters)):
            try:
                families = list(read())
            except (OperationalError, RedisError):
                families = []
            yield from families
            yield _gauge(f"{name}_up", f"1 if the {name} answered.", [], {(): bool(families)})
        state = storage.state()  # apart from the ledger: a full disk may have stopped the database
        yield _gauge("can_store", "1 while a message can be stored.", [], {(): state == Storage.OK})
        yield _gauge("disk_full", "1 while the disk is full.", [], {(): state == Storage.FULL})


def _read_ledger() -> Iterator[Metric]:
    topics, swept_at = status.topics(), status.last_sweep()
    states, chores = services.states(), status.chores()
    yield _gauge(
        "rows",
        "Rows of the ledger. Dismissed ones are not counted.",
        ["topic", "state"],
        {
            (each.topic.name, state): each.counts[state]
            for each in topics
            for state in Status.values
        },
    )
    yield _gauge(
        "oldest_due_seconds",
        "For how long the longest-due row has been due.",
        ["topic"],
        {(each.topic.name,): each.oldest_due_seconds for each in topics},
    )
    yield _gauge(
        "oldest_open_seconds",
        "For how long the oldest open row has been open, whatever it waits for.",
        ["topic"],
        {(each.topic.name,): each.oldest_open_seconds for each in topics},
    )
    yield _gauge(
        "paused",
        "1 while an operator has paused the topic.",
        ["topic"],
        {(each.topic.name,): bool(each.paused_since) for each in topics},
    )
    yield _gauge(
        "breaker_open",
        "1 while the service's circuit breaker is open or half-open.",
        ["service"],
        {(each.breaker.service,): bool(each.breaker.opened_at) for each in states},
    )
    yield _gauge(
        "service_condition",
        "1 for the condition that the service's latest calls show.",
        ["service", "condition"],
        {
            (each.breaker.service, condition): each.condition == condition
            for each in states
            for condition in services.Condition
        },
    )
    yield _gauge(
        "chore_in_trouble",
        "1 while the chore is late or failing.",
        ["chore"],
        {(each.chore.name,): each.is_in_trouble for each in chores},
    )
    yield _gauge(
        "sweep_timestamp_seconds",
        "When the sweep last finished; 0 if never.",
        [],
        {(): swept_at.timestamp() if swept_at else 0},
    )
    yield _gauge(
        "enabled", "0 while the rollback switch is on.", [], {(): settings.ENV.INBOX_ENABLED}
    )
    signs = vitals.measure_all()
    yield _gauge(
        "in_trouble",
        "1 while /health says that the part is not well.",
        ["part"],
        {(vital.name,): not vital.is_well for vital in signs},
    )
    for vital in signs:
        for name, figure in vital.figures.items():
            yield _gauge(name, f"Of the part {vital.name}, as in /health.", [], {(): figure})


def _read_meters() -> Iterator[Metric]:
    slots: defaultdict[str, dict[tuple[str, ...], dict[int, int]]] = defaultdict(dict)
    for (name, labels, slot), amount in meters.totals().items():
        slots[name].setdefault(labels, {})[slot] = amount
    for meter in meters.METERS:
        series = sorted(slots[meter.name].items())
        naming = (PREFIX + meter.name, meter.description)
        if meter.buckets:
            histogram = HistogramMetricFamily(*naming, labels=meter.labels)
            bounds = [*(str(float(bound)) for bound in meter.buckets), "+Inf"]
            for labels, amounts in series:
                counts = accumulate(amounts.get(slot, 0) for slot in range(len(bounds)))
                seconds = amounts.get(meters.SUM, 0) / meters.MICROSECONDS
                histogram.add_metric(labels, list(zip(bounds, counts, strict=True)), seconds)
            yield histogram
        else:
            counter = CounterMetricFamily(*naming, labels=meter.labels)
            for labels, amounts in series:
                counter.add_metric(labels, amounts[0])
            yield counter


def _gauge(name: str, description: str, labels: list[str], values: dict) -> Metric:
    gauge = GaugeMetricFamily(PREFIX + name, description, labels=labels)
    for label_values, value in values.items():
        gauge.add_metric(label_values, float(value))
    return gauge
