"""`{{ row.cause|worded:row.phrases }}`, in every template."""

from django import template

from inbox.phrases import worded

register = template.Library()
register.filter(worded)
