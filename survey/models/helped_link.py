from django.db import models
from django.db.models import Q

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
    unsent = Sealed(
        null=True, help_text="A page's answers while one is urgent, until sent or followed up."
    )
    unsent_page = models.TextField(db_default="", help_text="The id of the page that they are on.")
    idle_since = models.DateTimeField(null=True, help_text="When those answers last changed.")

    class Meta:
        default_permissions = ()
        indexes = [
            models.Index(
                name="helped_link_unsent",
                fields=["idle_since"],
                condition=Q(idle_since__isnull=False),
            )
        ]

    def __str__(self) -> str:
        return phrase("helped link {id}", id=self.pk)
