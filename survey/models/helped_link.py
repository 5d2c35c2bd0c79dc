from django.db import models

from inbox.crypto.fields import Sealed
from inbox.phrases import phrase
from survey.models.registration import Assignment


class HelpedLink(models.Model):
    """A short-lived link that staff hand over in person. Its token is shown once, and not kept."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="helped_links")
    token_key = models.TextField(unique=True, help_text="Keyed hash of the link's token.")
    entered_by = Sealed(help_text="Who will enter the answers: patient, proxy or staff.")
    issued_by = models.TextField()
    expires_at = models.DateTimeField(db_index=True)
    revoked_at = models.DateTimeField(null=True)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return phrase("helped link {id}", id=self.pk)
