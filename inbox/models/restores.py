from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models.functions import Now

from inbox.models.base import Bookkeeping

# For this long, the hospital may still be sending again what a restore has lost.
RECENT = timedelta(days=30)


class RestoreQuerySet(models.QuerySet["Restore"]):
    def recent(self) -> Self:
        return self.filter(at__gt=Now() - RECENT)


class Restore(Bookkeeping):
    """The database was restored, and so has lost what happened between these two times."""

    complete_until = models.DateTimeField()
    at = models.DateTimeField(db_default=Now(), db_index=True)

    objects = RestoreQuerySet.as_manager()


class CopyMark(Bookkeeping):
    """One row that names the transaction which wrote it. In a restored dump, that is untrue."""

    transaction = models.TextField()
