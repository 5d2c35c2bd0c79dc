"""Fields that every log line of the current attempt or request carries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType

_fields: ContextVar[Mapping[str, object]] = ContextVar("log_fields", default=MappingProxyType({}))


def current() -> Mapping[str, object]:
    return _fields.get()


@contextmanager
def add_fields(**fields: object) -> Iterator[None]:
    outer = _fields.set({**_fields.get(), **fields})
    try:
        yield
    finally:
        _fields.reset(outer)
