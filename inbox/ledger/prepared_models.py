"""Reading models through a prepared statement, for the busiest queries.

The ORM takes longer to write a join of many tables than PostgreSQL takes to run it.
"""

from collections.abc import Container, Iterator
from itertools import islice
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model, QuerySet

from inbox.ledger import prepared

Found = TypeVar("Found", bound=Model)


class First(Generic[Found]):
    """A query's first row, with its annotations, and `related` as `select_related` gives them.

    The query holds a `prepared.placeholder` for each value that `find` will be given.
    The `deferred` columns, named by their paths, are read only if they are used.
    """

    def __init__(
        self, query: QuerySet[Found], *related: str, deferred: Container[str] = ()
    ) -> None:
        self._table = _Table(query.model, "", related, deferred)
        self._annotations = list(query.query.annotations)
        columns = [*self._table.columns(), *self._annotations]
        self._statement = prepared.sql_of(query.values_list(*columns)[:1])

    def find(self, **params: Any) -> Found | None:
        [rows] = prepared.run(self._statement, **params)
        if not rows:
            return None
        values = iter(rows[0])
        found: Found = self._table.load(values)
        vars(found).update(zip(self._annotations, values, strict=True))
        return found


class _Table:
    """One model's columns in a row. Those of its related models follow."""

    def __init__(
        self, model: Any, prefix: str, related: tuple[str, ...], deferred: Container[str]
    ) -> None:
        fields = [
            each for each in model._meta.concrete_fields if prefix + each.name not in deferred
        ]
        self._model, self._prefix = model, prefix
        self._names = [field.attname for field in fields]
        self._key_place = fields.index(model._meta.pk)
        self._converters = [
            (place, field.from_db_value)
            for place, field in enumerate(fields)
            if hasattr(field, "from_db_value")
        ]
        self._joined = {}
        for name in dict.fromkeys(path.partition("__")[0] for path in related):
            relation, start = model._meta.get_field(name), f"{name}__"
            further = tuple(path.removeprefix(start) for path in related if path.startswith(start))
            self._joined[relation] = _Table(
                relation.related_model, prefix + start, further, deferred
            )

    def columns(self) -> Iterator[str]:
        yield from (self._prefix + name for name in self._names)
        for table in self._joined.values():
            yield from table.columns()

    def load(self, values: Iterator[Any]) -> Any:
        """Build the instance from the next values, or return None if the join found no row."""
        own = list(islice(values, len(self._names)))
        joined = {relation: table.load(values) for relation, table in self._joined.items()}
        if own[self._key_place] is None:
            return None
        for place, convert in self._converters:
            own[place] = convert(own[place], None, None)
        instance = self._model.from_db(DEFAULT_DB_ALIAS, self._names, own)
        for relation, other in joined.items():
            relation.set_cached_value(instance, other)
            if relation.one_to_one and other is not None:
                relation.remote_field.set_cached_value(other, instance)
        return instance
