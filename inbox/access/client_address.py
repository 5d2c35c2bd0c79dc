"""Where a request comes from. X-Forwarded-For counts only as far as TRUSTED_PROXIES wrote it."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address

from django.conf import settings
from django.http import HttpRequest

UNKNOWN = "0.0.0.0"


def from_request(request: HttpRequest) -> str:
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "")
    hops = [*(forwarded.split(",") if forwarded else []), request.META.get("REMOTE_ADDR", "")]
    while len(hops) > 1 and is_within(normalise(hops[-1]), settings.ENV.TRUSTED_PROXIES):
        hops.pop()
    return normalise(hops[-1])


def is_within(address: str, networks: Iterable[IPv4Network | IPv6Network]) -> bool:
    return address != UNKNOWN and any(ip_address(address) in network for network in networks)


@lru_cache  # intake asks for each request, and the hospital has few addresses
def normalise(text: str) -> str:
    try:
        address = ip_address(text.strip())
    except ValueError:
        return UNKNOWN
    return str(getattr(address, "ipv4_mapped", None) or address)
