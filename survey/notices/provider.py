"""What a provider of notices must do. NOTICE_PROVIDER names the class."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.utils.module_loading import import_string

from inbox.errors import Failure
from inbox.outbound.service import Service
from inbox.phrases import phrase

SERVICE = Service("notices", phrase("The notice provider"))
NHN_ALIMTALK = "survey.notices.nhn.NhnAlimtalk"


class BadNumber(Failure):
    """The number can never be reached, so sending again cannot help."""


class Rejected(Failure):
    """Certainly not sent, for a cause that an operator mends: a wrong key, a wrong template."""


class LimitReached(Rejected):
    """Certainly not sent, because a quota is used up. The notice waits, and uses up no attempt."""


class Repeated(Failure):
    """The provider has seen this idempotency key lately, and will not say what it did then."""


@dataclass(frozen=True)
class Outgoing:
    id: str
    idempotency_key: str
    phone: str  # E.164
    name: str  # masked, as in 홍*동
    title: str  # the form's title for messages, or a neutral one
    url: str
    is_reminder: bool = False
    wave: str = ""  # shared by the notices that set out within the same few seconds


@dataclass(frozen=True)
class Delivery:
    arrived: bool
    note: str
    is_certain: bool = True  # if not, the provider is asked again later


class Provider(ABC):
    """Each method is one try, and raises Unavailable for an outage."""

    # A provider on this machine carries no link to a real phone.
    is_local = False

    def faults(self) -> Iterator[tuple[str, str]]:
        """The names of wrong settings, each with what is wrong. Asked at start-up."""
        return iter(())

    @abstractmethod
    def send(self, notice: Outgoing) -> str:
        """The provider's receipt. May raise BadNumber, Rejected, LimitReached or Repeated."""

    @abstractmethod
    def find(self, notice_id: str, since: datetime) -> str | None:
        """The receipt of an earlier send whose answer we never got, if it took effect."""

    @abstractmethod
    def delivery(self, receipt: str) -> Delivery | None:
        """How the notice ended, or None while it is on its way."""

    def deliveries(self, wave: str, since: datetime, page: int) -> dict[str, Delivery | None]:
        """What `delivery` would say of a wave's notices, by receipt. Empty after the last page."""
        return {}

    @property
    def lists_waves(self) -> bool:
        return type(self).deliveries is not Provider.deliveries


def configured() -> Provider | None:
    name = settings.ENV.NOTICE_PROVIDER
    if not name and (settings.ENV.ALIMTALK_URL or settings.ENV.ALIMTALK_APP_KEY):
        name = NHN_ALIMTALK
    return import_string(name)() if name else None
