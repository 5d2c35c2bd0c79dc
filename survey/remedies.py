"""Names for what mends a failure. A failed message keeps one; the admin turns it into a link."""

ADD_FORM = "add-form"
ADD_GROUP = "add-group"
DISTRIBUTE = "distribute"


def add_form(code: str) -> str:
    return f"{ADD_FORM}:{code}"


def add_group(code: str) -> str:
    return f"{ADD_GROUP}:{code}"


def distribute(form_code: str) -> str:
    return f"{DISTRIBUTE}:{form_code}"


def of_distributing(form_code: str, group_codes: list[str]) -> set[str]:
    """All that is mended once this form exists and is distributed to these groups."""
    return {add_form(form_code), distribute(form_code), *map(add_group, group_codes)}
