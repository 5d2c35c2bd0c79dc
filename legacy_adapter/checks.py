from collections.abc import Iterator

from django.conf import settings

from inbox.checks import setting_check, unimportable
from inbox.text.charsets import decode
from legacy_adapter import results
from legacy_adapter.formats.json_body import FIELDS, fold, their_name


@setting_check
def hospital_settings() -> Iterator[tuple[str, str]]:
    env = settings.ENV
    if unknown := set(env.INTAKE_FIELD_NAMES) - set(FIELDS):
        yield "INTAKE_FIELD_NAMES", f"{min(unknown)} is not one of {', '.join(FIELDS)}"
    if len({fold(their_name(field)) for field in FIELDS}) < len(FIELDS):
        yield "INTAKE_FIELD_NAMES", "two fields would have the same name"
    if unknown := set(map(str.upper, env.RESULT_CODES)) - results.CODES:
        yield "RESULT_CODES", f"{min(unknown)} is not one of {', '.join(sorted(results.CODES))}"
    try:
        decode(b"", env.INTAKE_CHARSET)
    except LookupError:
        yield "INTAKE_CHARSET", "no such charset is known"
    yield from unimportable("HOSPITAL_CLIENT")
