import re

import phonenumbers
from django.conf import settings
from phonenumbers import PhoneNumberFormat, PhoneNumberType

MOBILE = (PhoneNumberType.MOBILE, PhoneNumberType.FIXED_LINE_OR_MOBILE)
SHORT_KOREAN = re.compile(r"\+821\d{8}")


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
    e164 = phonenumbers.format_number(number, PhoneNumberFormat.E164)
    return None if _lacks_a_digit(e164, text) else e164


def _lacks_a_digit(e164: str, text: str) -> bool:
    """phonenumbers lets every Korean mobile number be a digit short, as only 011 to 019 can be.

    Such numbers have three digits in the middle, as in 011-234-5678, and never three at the end.
    """
    if not SHORT_KOREAN.fullmatch(e164):
        return False
    groups = re.findall(r"\d+", text)
    return e164.startswith("+8210") or [len(group) for group in groups[-2:]] == [4, 3]


def as_dialled(e164: str | None) -> str | None:
    """The number as it is dialled from PHONE_REGION, so a domestic number has no plus."""
    if not e164:
        return e164
    number = phonenumbers.parse(e164)
    return phonenumbers.format_out_of_country_calling_number(number, settings.ENV.PHONE_REGION)
