"""What the catalogue lacked, as a failed message's `remedy`. The admin turns it into a link."""

from inbox.phrases import Phrase
from survey.models import Distribution

FORM = "add-form"
GROUP = "add-group"
DISTRIBUTION = "distribute"


def form(code: str) -> str:
    return f"{FORM}:{code}"


def group(code: str) -> str:
    return f"{GROUP}:{code}"


def distribution(form_code: str) -> str:
    return f"{DISTRIBUTION}:{form_code}"


def supplied_by(form_code: str, group_codes: list[str]) -> set[str]:
    """All that is no longer missing once this form exists and is distributed to these groups."""
    return {form(form_code), distribution(form_code), *map(group, group_codes)}


def is_supplied(remedy: str, cause: str) -> bool:
    """Whether the form or group exists by now, and is distributed as far as the failure tells."""
    kind, _colon, code = remedy.partition(":")
    if kind == FORM:
        return Distribution.objects.filter(form__code=code).exists()
    if kind == GROUP:
        return Distribution.objects.filter(group__code=code).exists()
    if kind == DISTRIBUTION and isinstance(cause, Phrase):  # only the cause names the group
        group_code = cause.recipe.get("values", {}).get("group")
        return Distribution.objects.filter(form__code=code, group__code=group_code).exists()
    return False
