from django.db import models


def phrases_field() -> models.JSONField:
    """For a row with texts that staff read in their own language. `inbox.phrases` has the rules."""
    return models.JSONField(null=True, help_text="The code and values of each of its texts.")
