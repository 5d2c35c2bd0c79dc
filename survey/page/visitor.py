"""Who is at a notice's link: which browser it is, and whether it has given the birth date.

Both are in a signed pass. A cookie holds it, and so does each form. A messenger's browser may keep
no cookies, and only then is the pass also put into the page's addresses.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, NamedTuple, Self

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse

from inbox.keys import keyring
from survey.links import drafts, tokens
from survey.models import GuestAccount, hashes

PASS = "pass"  # the name of the cookie, of the form's field and of the address's parameter
BROWSER_KEPT_FOR = timedelta(days=365)
# After the last request. Someone else may pick the phone up, or read its history.
TRUSTED_FOR = timedelta(minutes=30)
FORM_TRUSTED_FOR = timedelta(hours=12)  # the open page of questions shows the answers anyway


class Pass(NamedTuple):
    browser_id: str
    proof: str  # blank until the browser has given a patient's birth date
    issued_at: float

    def is_newer_than(self, age: timedelta) -> bool:
        return time.time() - self.issued_at < age.total_seconds()


@dataclass
class Visitor:
    browser_id: str
    is_proven: bool
    keeps_no_cookies: bool
    proof: str  # what a pass must hold to open this patient's pages

    @classmethod
    def identify(cls, request: HttpRequest, account: GuestAccount) -> Self:
        in_form = _read_pass(request.POST)
        in_cookie = _read_pass(request.COOKIES)
        in_address = _read_pass(request.GET)
        if in_address and not in_address.is_newer_than(TRUSTED_FOR):
            in_address = None

        proof = _proof_of(account)
        form_trusted_for = FORM_TRUSTED_FOR if "version" in request.POST else TRUSTED_FOR
        trust = [(in_form, form_trusted_for), (in_cookie, TRUSTED_FOR), (in_address, TRUSTED_FOR)]
        proofs = [each.proof for each, age in trust if each and each.is_newer_than(age)]
        known = in_form or in_cookie or in_address
        is_first_request = request.method != "POST" and not in_address
        return cls(
            browser_id=known.browser_id if known else tokens.new_token(),
            is_proven=bool(proof) and proof in proofs,
            keeps_no_cookies=not (in_cookie or is_first_request),
            proof=proof,
        )

    @property
    def must_prove(self) -> bool:
        return bool(self.proof) and not self.is_proven

    @property
    def author(self) -> drafts.Author:
        return drafts.Author(hashes.browser(self.browser_id), self.is_proven)

    @property
    def signed(self) -> str:
        proof = self.proof if self.is_proven else ""
        return _signer().sign_object(Pass(self.browser_id, proof, int(time.time())))

    @property
    def query(self) -> str:
        """The pass, for the end of each address on the page, if the browser needs it there."""
        return f"&{PASS}={self.signed}" if self.keeps_no_cookies else ""

    def set_cookie(self, response: HttpResponse) -> HttpResponse:
        response.set_cookie(
            PASS,
            self.signed,
            max_age=BROWSER_KEPT_FOR,
            path="/s/",
            secure=settings.PUBLIC_URL.startswith("https:"),
            httponly=True,
            samesite="Lax",
        )
        return response


def find(request: HttpRequest) -> Visitor | None:
    """The request's visitor, or None unless the request is at a notice's link."""
    return getattr(request, "visitor", None)


def _proof_of(account: GuestAccount) -> str:
    """A digest that changes with the birth date or mobile number. Blank without a birth date."""
    facts = f"{account.pk} {account.birth_date} {account.phone_key}"
    return keyring.digest("proof", facts) if account.birth_date else ""


def _read_pass(source: Mapping[str, Any]) -> Pass | None:
    if not source.get(PASS):
        return None
    try:
        return Pass(*_signer().unsign_object(source[PASS]))
    except signing.BadSignature:
        return None


def _signer() -> signing.Signer:
    """The key comes from the database, so it is the same on every machine."""
    return signing.Signer(key=keyring.digest("signing", PASS), fallback_keys=[], sep=".")
