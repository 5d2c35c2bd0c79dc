from django.db import models


class KeepsPhrases(models.Model):
    """A row with texts that staff read in their own language. `inbox.phrases` has the rules."""

    phrases = models.JSONField(null=True, help_text="The code and values of each of its texts.")

    class Meta:
        abstract = True
