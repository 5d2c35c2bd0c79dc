"""The console's bar of screens, and its switch of languages."""

from typing import Any

from django import template
from django.conf import settings
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from django.utils.translation import get_language

register = template.Library()

NAMED = "screens in the bar"


@register.simple_tag(takes_context=True)
def screen(context: Any, name: str, label: str) -> str:
    url = reverse(name)
    context.render_context.setdefault(NAMED, set()).add(url)
    current = mark_safe(' aria-current="page"') if url == context.request.path else ""
    return format_html('<a href="{}"{}>{}</a>', url, current, label)


@register.simple_tag(takes_context=True)
def other_screens(context: Any) -> list[dict[str, Any]]:
    """Find the admin's lists that the user may see and that the bar has not named."""
    named = context.render_context.get(NAMED, ())
    models = (model for app in context.get("available_apps", ()) for model in app["models"])
    return [model for model in models if model["admin_url"] and model["admin_url"] not in named]


@register.simple_tag
def other_languages() -> list[tuple[str, str]]:
    """List the other languages by their own names. Django's own tag would translate the names."""
    return [(tag, name) for tag, name in settings.LANGUAGES if tag != get_language()]
