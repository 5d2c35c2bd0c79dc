from django.db.models import QuerySet, Subquery
from django.db.models.lookups import IsNull


def has_any(rows: QuerySet) -> IsNull:
    """Like Exists, for rows that an index finds from the outer row.

    PostgreSQL may answer an EXISTS by hashing all the inner table's rows. A plan that was made
    while that table was small would then read all of it for every notice.
    """
    return IsNull(Subquery(rows.values("pk")[:1]), False)
