from django.db import models
from django.db.models import Q
from django.db.models.functions import Now

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping
from survey.models.catalogue import Questionnaire
from survey.models.notice import Notice
from survey.models.registration import Assignment


class Response(Bookkeeping):
    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="responses")
    questionnaire = models.ForeignKey(Questionnaire, models.PROTECT)
    content = Sealed(null=True, help_text="Answers, score, urgency and consents, until wiped.")
    submitted_at = models.DateTimeField(db_default=Now(), db_index=True)
    voided_at = models.DateTimeField(null=True)

    class Meta(Bookkeeping.Meta):
        constraints = [
            models.UniqueConstraint(
                name="one_standing_response", fields=["assignment"], condition=Q(voided_at=None)
            )
        ]
        indexes = [
            models.Index(
                name="response_unwiped", fields=["submitted_at"], condition=Q(content__isnull=False)
            )
        ]


class Draft(Bookkeeping):
    """What a patient has filled in and not sent. It lasts while the link takes answers."""

    PROXY = "proxy"  # the page's checkbox for someone who answers on the patient's behalf

    assignment = models.ForeignKey(
        Assignment, models.CASCADE, related_name="drafts", db_index=False
    )
    browser = models.TextField(
        db_default="",
        help_text="Keyed hash of the browser's id. If blank, her birth date opens it.",
    )
    questionnaire = models.ForeignKey(Questionnaire, models.PROTECT)
    content = Sealed(help_text="The page's fields, as she typed them.")
    notice = models.ForeignKey(
        Notice, models.SET_NULL, null=True, help_text="Through whose link it was last saved."
    )
    idle_since = models.DateTimeField(
        null=True,
        db_default=Now(),
        help_text="Its last change. Empty once it has been read for urgent answers.",
    )
    was_sent = models.BooleanField(db_default=False, help_text="She has pressed Send on it.")

    class Meta(Bookkeeping.Meta):
        constraints = [models.UniqueConstraint(name="one_draft", fields=["assignment", "browser"])]
        indexes = [
            models.Index(
                name="draft_unread", fields=["idle_since"], condition=Q(idle_since__isnull=False)
            )
        ]
