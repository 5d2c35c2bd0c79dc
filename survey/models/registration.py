"""What a first SEND creates. A survey's rows change only under its subject's lock."""

from datetime import datetime

from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop, pgettext, pgettext_lazy

from inbox.crypto.fields import Sealed
from inbox.models.base import Bookkeeping
from survey.models.catalogue import Form, Group
from survey.models.patient import GuestAccount
from survey.models.plan import Enrolment

HAS_CONTACT = Q(name__isnull=False) | Q(phone__isnull=False)


class Recipient(Bookkeeping):
    """One survey's copy of the patient's details. It is kept up to date until the survey ends."""

    account = models.ForeignKey(GuestAccount, models.CASCADE, related_name="recipients")
    name = Sealed(null=True)
    phone = Sealed(null=True, help_text="In E.164 form.")

    class Meta(Bookkeeping.Meta):
        indexes = [models.Index(name="recipient_unwiped", fields=["id"], condition=HAS_CONTACT)]


class Assignment(models.Model):
    """One form issued to one patient: a registered survey."""

    # A withdrawn survey has "-" and an id after the hash, so that its number no longer finds it.
    subject = models.TextField(help_text="Keyed hash of its number.")
    number = Sealed()
    # A dispatch id, under the name with which the field was released.
    newest_reference = Sealed(help_text="The hospital's id of the newest message that had one.")
    echoes = Sealed(null=True, help_text="What the hospital wants back in results, until wiped.")
    recipient = models.OneToOneField(Recipient, models.CASCADE)
    form = models.ForeignKey(Form, models.PROTECT, verbose_name=_("form"))
    group = models.ForeignKey(Group, models.PROTECT)
    survey_code = models.TextField(db_default="", help_text="What the lookups ask about, if known.")
    valid_for = models.DurationField()
    consents = models.JSONField(help_text="What the patient is asked to agree to.")
    trace_context = models.TextField()
    registered_at = models.DateTimeField(_("registered at"), db_default=Now())

    # Only a plan's time points have these.
    enrolment = models.ForeignKey(
        Enrolment, models.CASCADE, null=True, related_name="surveys", db_index=False
    )
    timepoint = models.TextField(db_default="", default="")
    due_at = models.DateTimeField(null=True, help_text="When the time point's window opens.")

    class Meta:
        verbose_name = _("registered survey")
        verbose_name_plural = _("registered surveys")
        default_permissions = ("view",)
        permissions = [
            ("void_response", gettext_noop("Can void a patient's response")),
            ("help_to_answer", gettext_noop("Can give out a link to answer with help")),
            ("record_decline", gettext_noop("Can record and lift a patient's decline")),
            ("record_death", gettext_noop("Can record a patient's death, and undo that")),
            ("change_patient", gettext_noop("Can change a patient's details, and merge patients")),
            ("read_record", gettext_noop("Can read patients' records, and review their answers")),
            ("export_responses", gettext_noop("Can export answers, under pseudonyms")),
            ("export_identifiers", gettext_noop("Can add patients' identifiers to an export")),
        ]
        constraints = [
            models.UniqueConstraint(
                name="registered_once",
                fields=["subject", "timepoint"],
                opclasses=["text_pattern_ops"] * 2,  # a withdrawn survey is found by a prefix
            )
        ]
        indexes = [
            models.Index(name="echoes_unwiped", fields=["id"], condition=Q(echoes__isnull=False)),
            models.Index(
                name="survey_of_enrolment",
                fields=["enrolment"],
                condition=Q(enrolment__isnull=False),
            ),
        ]

    def __str__(self) -> str:
        return f"survey {self.pk}"

    @property
    def patient_key(self) -> str:
        return self.recipient.account.patient_key

    @property
    def newest_dispatch_id(self) -> str:
        return str(self.newest_reference)

    @property
    def ordered_code(self) -> str:
        """What the hospital's dispatch named: the plan, or else the form."""
        return self.enrolment.plan.code if self.enrolment else self.form.code

    @property
    def window_opens_at(self) -> datetime:
        return self.due_at or self.registered_at

    @property
    def state_in_words(self) -> str:
        return pgettext("survey", "Missed") if self.is_missed else str(self.task)

    @property
    def is_missed(self) -> bool:
        """Whether this is a time point whose window has passed unanswered."""
        return bool(self.timepoint) and self.task.is_expired


class Task(Bookkeeping):
    """Whether a survey is still to be answered, and until when."""

    class Status(models.TextChoices):
        OPEN = "OPEN", pgettext_lazy("survey", "Open")
        CANCELLED = "CANCELLED", pgettext_lazy("survey", "Cancelled")
        SUBMITTED = "SUBMITTED", pgettext_lazy("survey", "Answered at the hospital")
        ANSWERED = "ANSWERED", pgettext_lazy("survey", "Answered")
        DECEASED = "DECEASED", pgettext_lazy("survey", "Closed by her death")
        # The survey was the wrong patient's, and its number is free.
        WITHDRAWN = "WITHDRAWN", pgettext_lazy("survey", "Withdrawn")

    assignment = models.OneToOneField(Assignment, models.CASCADE, primary_key=True)
    status = models.TextField(choices=Status, default=Status.OPEN)
    expires_at = models.DateTimeField()
    closed_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return pgettext("survey", "Expired") if self.is_expired else self.get_status_display()

    @property
    def is_answered(self) -> bool:
        return self.status in (self.Status.SUBMITTED, self.Status.ANSWERED)

    @property
    def is_expired(self) -> bool:
        return self.status == self.Status.OPEN and self.expires_at <= timezone.now()

    @property
    def takes_answers(self) -> bool:
        return self.status == self.Status.OPEN and not self.is_expired

    def move_to(self, status: "Task.Status") -> None:
        self.status = status
        self.closed_at = None if status == self.Status.OPEN else timezone.now()
        self.save()
