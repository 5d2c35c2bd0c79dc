from django.db import models


class Bookkeeping(models.Model):
    """A table that has no screen in the admin, and so no permissions of its own."""

    class Meta:
        abstract = True
        default_permissions = ()
