import re

import phonenumbers
from django.conf import settings
from phonenumbers import PhoneNumberFormat, PhoneNumberType

MOBILE = (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)


def mobile_number(text: str) -> str | None:
    """`text` in E.164 form, or None if it is no number that a message can reach."""
    # phonenumbers dials letters and skips stars: 010-1234-XXXX would be a stranger's number.
    if not re.fullmatch(r"[+\d\s()./\u2010-\u2015\uff0d-]+", text):
        return None
    try:
        number = phonenumbers.parse(text, settings.ENV.PHONE_REGION)
    except phonenumbers.NumberParseException:
        return None
    if phonenumbers.number_type(number) not in MOBILE:
        return None
    return phonenumbers.format_number(number, PhoneNumberFormat.E164)
