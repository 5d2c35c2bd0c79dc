from django.contrib.auth.models import Group
from django.contrib.postgres.fields import ArrayField
from django.db import models

from inbox.models.base import Bookkeeping


class Role(Bookkeeping):
    """A ready-made group, and what it has been given. `inbox.access.permissions` has the rules."""

    name = models.TextField(primary_key=True)
    group = models.OneToOneField(
        Group, models.SET_NULL, null=True, related_name="+", help_text="Empty once it is deleted."
    )
    given = ArrayField(models.TextField(), default=list, help_text="As app_label.codename.")
