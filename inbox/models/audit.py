from django.db import models
from django.db.models.functions import Now
from django.utils.translation import gettext_lazy as _

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping
from inbox.models.phrases import phrases_field
from inbox.phrases import phrase_in, worded


class AuditEntry(models.Model):
    at = models.DateTimeField(_("when"), db_default=Now(), db_index=True)
    actor = models.TextField(_("who"))
    origin = models.TextField(_("from where"))
    action = models.TextField(_("action"))
    detail = models.TextField(_("what"), help_text=_("Row numbers and counts; never an identity."))
    note = Sealed(null=True, help_text="The reason that the operator typed.")
    page = models.TextField(db_default="", help_text="The admin's page of what was changed.")
    page_name = models.TextField(db_default="", help_text="The words of the link to `page`.")
    submission = models.TextField(db_default="", help_text="Keyed hash of the form that was sent.")
    phrases = phrases_field()

    class Meta:
        default_permissions = ("view",)
        verbose_name = _("audit entry")
        verbose_name_plural = _("audit log")

    def __str__(self) -> str:
        return f"{worded(phrase_in(self, 'action'))} #{self.pk}"


class AuditLink(Bookkeeping):
    """A subject that an audit entry is about."""

    entry = models.ForeignKey(AuditEntry, models.CASCADE, related_name="links")
    subject = models.TextField(db_collation="C", db_index=True)
