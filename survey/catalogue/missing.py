"""What the catalogue lacked, as a failed message's `remedy`. The admin turns it into a link."""

from inbox.errors import BusinessError
from inbox.phrases import coded
from survey.models import Form, Group

FORM_MISSING = coded("form_missing", "Form {form} is not registered")
GROUP_MISSING = coded("group_missing", "Group {group} is not registered")
NOT_DISTRIBUTED = coded("form_not_distributed", "Form {form} is not distributed to group {group}")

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
    """The remedies that are met once this form exists and is distributed to these groups."""
    return {form(form_code), distribution(form_code), *map(group, group_codes)}


def require_distribution(form_code: str, group_code: str) -> None:
    """Raise a BusinessError that names what the catalogue lacks, if it lacks anything."""
    if not Form.objects.filter(code=form_code).exists():
        raise BusinessError(FORM_MISSING(form=form_code), remedy=form(form_code))
    if not Group.objects.filter(code=group_code).exists():
        raise BusinessError(GROUP_MISSING(group=group_code), remedy=group(group_code))
    if not Form.objects.filter(code=form_code, groups__code=group_code).exists():
        cause = NOT_DISTRIBUTED(form=form_code, group=group_code)
        raise BusinessError(cause, remedy=distribution(form_code))
