import phonenumbers
from django.conf import settings

from inbox.checks import Faults, channel_faults, import_faults, setting_check
from survey.notices import provider, sending


@setting_check
def notice_settings() -> Faults:
    env = settings.ENV
    if env.PHONE_REGION not in phonenumbers.SUPPORTED_REGIONS:
        yield "PHONE_REGION", "it must be a country's two capital letters, such as KR"
    elif None in sending.allowed_numbers():
        yield "NOTICE_ALLOWED_NUMBERS", "it must be mobile numbers, with commas between them"
    if env.NOTICE_PROVIDER and (faults := list(import_faults("NOTICE_PROVIDER"))):
        yield from faults
    elif sender := provider.configured():
        yield from sender.faults()
        if not sender.is_local and not env.PUBLIC_URL.startswith("https://"):
            yield "PUBLIC_URL", "links that reach real phones must start with https://"


@setting_check
def urgent_settings() -> Faults:
    return channel_faults("URGENT_ALERT_URLS")
