"""The console's bar of screens. Those that it does not name are under "More", so each is once."""

from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe

register = template.Library()

NAMED = "screens in the bar"


@register.simple_tag(takes_context=True)
def screen(context: template.RequestContext, name: str, label: str) -> str:
    url = reverse(name)
    context.render_context.setdefault(NAMED, set()).add(url)
    current = mark_safe(' aria-current="page"') if url == context.request.path else ""
    return format_html('<a href="{}"{}>{}</a>', url, current, label)


@register.simple_tag(takes_context=True)
def other_screens(context: template.RequestContext) -> list[dict[str, Any]]:
    """Django's description of each list that she may see."""
    named = context.render_context.get(NAMED, ())
    models = (model for app in context.get("available_apps", ()) for model in app["models"])
    return [model for model in models if model["admin_url"] and model["admin_url"] not in named]
