from django.db import models
from django.db.models.functions import Now

from inbox.models.base import Bookkeeping


class Restore(Bookkeeping):
    """The database was restored, and so has lost what happened between these two times."""

    complete_until = models.DateTimeField()
    at = models.DateTimeField(db_default=Now(), db_index=True)


class CopyMark(Bookkeeping):
    """One row that names the transaction which wrote it. In a restored dump, that is untrue."""

    transaction = models.TextField()
