from django.contrib.auth.models import Group
from django.contrib.postgres.fields import ArrayField
from django.db import models


class Role(models.Model):
    """A ready-made group, and what it has been given. `inbox.access.permissions` has the rules."""

    name = models.TextField(primary_key=True)
    group = models.OneToOneField(
        Group, models.SET_NULL, null=True, related_name="+", help_text="Empty once it is deleted."
    )
    given = ArrayField(models.TextField(), default=list, help_text="As app_label.codename.")

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name
