from django.db import models
from django.db.models.functions import Now

from inbox.crypto.fields import Sealed
from inbox.models.phrases import KeepsPhrases


class AuditEntry(KeepsPhrases):
    at = models.DateTimeField("when", db_default=Now(), db_index=True)
    actor = models.TextField("who")
    origin = models.TextField("from where")
    action = models.TextField()
    detail = models.TextField("what", help_text="Row numbers and counts; never an identity.")
    note = Sealed(null=True, help_text="The reason that the operator typed.")
    page = models.TextField(db_default="", help_text="The admin's page of what was changed.")
    submission = models.TextField(db_default="", help_text="Keyed hash of the form that was sent.")

    class Meta:
        default_permissions = ("view",)
        verbose_name_plural = "audit log"

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"


class AuditLink(models.Model):
    """A subject that an audit entry is about."""

    entry = models.ForeignKey(AuditEntry, models.CASCADE, related_name="links")
    subject = models.TextField(db_collation="C", db_index=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.subject
