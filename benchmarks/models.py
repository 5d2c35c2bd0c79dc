from django.db import models
from django.db.models.functions import Now


class Effect(models.Model):
    subject = models.TextField()
    sequence = models.IntegerField()
    part = models.IntegerField()
    at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return f"{self.subject} {self.sequence}"


class TextbookRow(models.Model):
    payload = models.JSONField()
    status = models.TextField(default="RECEIVED", db_index=True)

    def __str__(self) -> str:
        return self.status
