"""A patient's details as screens show them to those who have not revealed them."""

from unicodedata import normalize

from django.utils.translation import gettext as _

from survey.models import Alias, GuestAccount


def mask(text: str | None, first: int = 0, last: int = 0) -> str:
    """Show enough of the text to confirm what a caller says, and always less than half."""
    if not text:
        return _("none")
    letters = [each for each in normalize("NFC", text) if each.isalnum()]
    if len(letters) <= 2 * (first + last):
        return "•••"
    return f"{text[:first]}•••{text[len(text) - last :]}"


def masked_details(account: GuestAccount) -> dict[str, str]:
    facts = {_("Name"): mask(account.name, first=1)}
    facts[_("Patient number")] = mask(account.patient_number, last=2)
    if prior := prior_numbers(account):
        facts[_("Prior numbers")] = ", ".join(mask(each, last=2) for each in prior)
    facts[_("Mobile")] = mask(account.phone, last=4)
    facts[_("Birth date")] = mask(account.birth_date)
    return facts


def prior_numbers(account: GuestAccount) -> list[str]:
    aliases = Alias.objects.filter(patient_key=account.patient_key, number__isnull=False)
    return sorted(str(alias.number) for alias in aliases)
