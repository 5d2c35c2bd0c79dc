"""Verifying the certificate of a PostgreSQL on another machine.

Left alone, libpq takes any certificate, or goes without TLS if the server offers none. It also
knows neither the usual authorities nor CA_FILE.
"""

import os
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from config import tls

HINT = (
    "A database on another host must show a certificate for that host's name. Name its authority "
    "in CA_FILE. On a network that you trust, add ?sslmode=disable to DATABASE_URL."
)


def parameters_to_add(given: Mapping[str, Any]) -> dict[str, str]:
    """Return the TLS parameters to add to the `given` ones. The operator's choices are kept."""
    added = {}
    mode = _parameter("sslmode", given)
    if not mode and _has_remote_host(given):
        mode = "verify-full"
        added["sslmode"] = mode
    # Not for `require`, which libpq turns into `verify-ca` once it has authorities.
    if mode in ("verify-ca", "verify-full") and not _has_authorities(given):
        added["sslrootcert"] = tls.write_trusted_bundle()
    return added


def _parameter(name: str, given: Mapping[str, Any]) -> str:
    """Read a parameter as libpq does, which falls back on a variable such as PGSSLMODE."""
    return str(given.get(name) or os.environ.get(f"PG{name.upper()}", ""))


def _has_authorities(given: Mapping[str, Any]) -> bool:
    if _parameter("sslrootcert", given):
        return True
    try:
        return (Path.home() / ".postgresql" / "root.crt").exists()  # libpq's own place for them
    except (RuntimeError, PermissionError):  # a system user may have no home
        return False


def _has_remote_host(given: Mapping[str, Any]) -> bool:
    hosts = [*_parameter("host", given).split(","), *_parameter("hostaddr", given).split(",")]
    return not all(map(_is_local, hosts))


def _is_local(host: str) -> bool:
    is_socket = not host or host.startswith(("/", "@"))
    if is_socket or host.lower() == "localhost":
        return True
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False
