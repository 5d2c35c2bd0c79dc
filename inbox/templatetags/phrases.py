"""`{{ text|worded }}` and `{{ row|worded_column:"cause" }}`, in every template."""

from django import template

from inbox.phrases import phrase_in, worded

register = template.Library()
register.filter(worded)


@register.filter
def worded_column(row: object, column: str) -> str:
    return worded(phrase_in(row, column))
