"""Who is at a notice's link: which browser it is, and whether it has given her birth date.

Both are in a signed pass. A cookie holds it, and so does each form. A messenger's browser may keep
no cookies, and only then is the pass also put into the page's addresses.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple, Self

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse

from inbox.keys import keyring
from survey.links import drafts, tokens
from survey.models import GuestAccount, Response, hashes

PASS = "pass"  # the name of the cookie, of the form's field and of the address's parameter
BROWSER_KEPT_FOR = timedelta(days=365)
# After her last request. Someone else may pick the phone up, or read its history.
TRUSTED_FOR = timedelta(minutes=30)
FORM_TRUSTED_FOR = timedelta(hours=12)  # the open page of questions shows her answers anyway


class Pass(NamedTuple):
    browser_id: str
    proof: str  # of the patient whose birth date it has given, or blank
    issued_at: float

    def is_newer_than(self, age: timedelta) -> bool:
        return time.time() - self.issued_at < age.total_seconds()


@dataclass
class Visitor:
    browser_id: str
    is_proven: bool
    keeps_no_cookies: bool
    proof: str  # what proves the link's patient

    @classmethod
    def at(cls, request: HttpRequest, account: GuestAccount) -> Self:
        posted, cookie, addressed = (
            _read(source.get(PASS, "")) for source in (request.POST, request.COOKIES, request.GET)
        )
        if addressed and not addressed.is_newer_than(TRUSTED_FOR):
            addressed = None
        proof = _proof_of(account)
        posted_for = FORM_TRUSTED_FOR if "version" in request.POST else TRUSTED_FOR
        trusts = [(posted, posted_for), (cookie, TRUSTED_FOR), (addressed, TRUSTED_FOR)]
        is_proven = bool(proof) and any(
            each and each.proof == proof and each.is_newer_than(age) for each, age in trusts
        )
        known = posted or cookie or addressed
        browser_id = known.browser_id if known else tokens.new_token()
        is_first_request = request.method != "POST" and not addressed
        return cls(browser_id, is_proven, not (cookie or is_first_request), proof)

    @property
    def must_prove(self) -> bool:
        return bool(self.proof) and not self.is_proven

    @property
    def author(self) -> drafts.Author:
        return drafts.Author(hashes.browser(self.browser_id), self.is_proven)

    def may_see(self, response: Response) -> bool:
        return self.author.may_see(response)

    @property
    def signed(self) -> str:
        proof = self.proof if self.is_proven else ""
        return _signer().sign_object(Pass(self.browser_id, proof, int(time.time())))

    @property
    def query(self) -> str:
        """What follows the query of each address on her page."""
        return f"&{PASS}={self.signed}" if self.keeps_no_cookies else ""

    def remember(self, response: HttpResponse) -> HttpResponse:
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


def of(request: HttpRequest) -> Visitor | None:
    """None unless the request is at a notice's link."""
    return getattr(request, "visitor", None)


def _proof_of(account: GuestAccount) -> str:
    """Blank without a birth date. It ends when her birth date or her mobile number changes."""
    facts = f"{account.pk} {account.birth_date} {account.phone_key}"
    return keyring.digest("proof", facts) if account.birth_date else ""


def _read(signed: str) -> Pass | None:
    with suppress(signing.BadSignature):
        return Pass(*_signer().unsign_object(signed)) if signed else None
    return None


def _signer() -> signing.Signer:
    """Its key comes from the database, so it is the same on every machine."""
    return signing.Signer(key=keyring.digest("signing", PASS), fallback_keys=[], sep=".")
