"""OpenTelemetry spans. Unless an OTEL_* variable turns them on, the SDK is not even imported.

Spans are made by hand: the ready-made instrumentations record addresses, statements and exception
texts, which here hold patients' data.
"""

import atexit
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import TYPE_CHECKING

from opentelemetry import trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from inbox.telemetry import log_context

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

FLUSH_SECONDS = 2
ENDPOINT_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

_propagator = TraceContextTextMapPropagator()


def span(
    name: str,
    parent: str = "",
    kind: trace.SpanKind = trace.SpanKind.INTERNAL,
    **attributes: str | int,
) -> AbstractContextManager[trace.Span]:
    """A span under the current one, or under `parent`, which is a W3C `traceparent`."""
    provider = _provider()
    if provider is None:
        return nullcontext(trace.INVALID_SPAN)
    return _record_span(provider, name, parent, kind, attributes)


def traceparent() -> str:
    """The current span, in the form in which a row or a header carries it."""
    carrier: dict[str, str] = {}
    if _provider():
        _propagator.inject(carrier)
    return carrier.get("traceparent", "")


def flush() -> None:
    """Send the last spans of a process that is ending. Later ones are dropped."""
    if processor := _processor():
        # The public `force_flush` ignores its timeout, and the public `shutdown` takes none.
        # A thread cannot bound the wait, since Python 3.12 starts no thread in an exit hook.
        processor._batch_processor.shutdown(timeout_millis=FLUSH_SECONDS * 1000)


@contextmanager
def _record_span(
    provider: "TracerProvider",
    name: str,
    parent: str,
    kind: trace.SpanKind,
    attributes: dict[str, str | int],
) -> Iterator[trace.Span]:
    with (
        provider.get_tracer("survey-inbox").start_as_current_span(
            name,
            context=_propagator.extract({"traceparent": parent}) if parent else None,
            kind=kind,
            attributes=attributes,
            record_exception=False,
            set_status_on_exception=False,
        ) as current,
        log_context.add_fields(trace_id=f"{current.get_span_context().trace_id:032x}"),
    ):
        try:
            yield current
        except Exception as error:
            current.set_status(trace.StatusCode.ERROR, type(error).__name__)
            raise


@cache
def _provider() -> "TracerProvider | None":
    processor = _processor()
    if processor is None:
        return None

    from opentelemetry.sdk.trace import TracerProvider

    os.environ.setdefault("OTEL_SERVICE_NAME", "survey-inbox")
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(processor)
    atexit.register(flush)
    return provider


@cache
def _processor() -> "BatchSpanProcessor | None":
    has_endpoint = any(os.environ.get(name) for name in ENDPOINT_VARIABLES)
    exporter = os.environ.get("OTEL_TRACES_EXPORTER") or ("otlp" if has_endpoint else "none")
    if exporter == "none" or os.environ.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return None

    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter

    return BatchSpanProcessor(
        ConsoleSpanExporter() if exporter == "console" else OTLPSpanExporter()
    )
