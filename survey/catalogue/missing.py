"""What the catalogue lacked, as a failed message's `remedy`. The admin turns it into a link."""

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
