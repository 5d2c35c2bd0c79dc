"""Reaching a patient's record by the patient number, which must stand in no address or log.

The hospital's chart links to `/admin/chart/#00012345`. A browser sends no part after `#`, so that
page's script posts the number. It is answered with an address that holds only the number's sealed
hash, and so can pass through the login.
"""

from cryptography.exceptions import InvalidTag
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from inbox.access import audit, permissions
from inbox.console import search
from inbox.console.pages import page
from inbox.crypto.cipher import MissingKey
from inbox.crypto.fields import Sealed
from inbox.phrases import phrase
from survey.console import access
from survey.models import GuestAccount, hashes
from survey.patients import identity


@csrf_exempt  # it looks nothing up and changes nothing, and the hospital's chart may post to it
@never_cache
def from_the_chart(request: HttpRequest) -> HttpResponse:
    number = request.POST.get("patno", "").strip()
    if not number:
        return page(request, "survey/record/link.html", _("Patient's record"))
    sealed = urlsafe_base64_encode(Sealed.seal({"record": hashes.patient(number)}) or b"")
    return redirect(reverse("admin:find_record", query={"for": sealed}))


def find(request: HttpRequest) -> HttpResponse:
    """Go to the record of a sealed or a posted number. Any other posted term is searched for."""
    permissions.require(request, access.READ_RECORD)
    term = request.POST.get("term", "").strip()
    key = hashes.patient(term) if term else _unseal(request.GET.get("for", ""))
    account = GuestAccount.objects.filter(patient_key=identity.surviving_key(key)).first()
    if account:
        return redirect("admin:record", account.pk)
    if term:
        return search.show(admin.site.feed, request)  # type: ignore[attr-defined]
    audit.record(audit.web_user(request), phrase("search"), phrase("no record"))
    return page(request, "survey/record/link.html", _("Patient's record"), is_unknown=True)


def _unseal(text: str) -> str:
    try:
        return str(Sealed.unseal(urlsafe_base64_decode(text))["record"])
    except (KeyError, TypeError, ValueError, InvalidTag, MissingKey):
        return ""
