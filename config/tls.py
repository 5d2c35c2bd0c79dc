"""Which certificates our outgoing connections accept."""

import os
import re
import ssl
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import certifi

# Between them, they are read by the ssl module, httpx, redis-py, py-amqp and requests.
BUNDLE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE")


def also_trust(authorities: Path) -> None:
    """Make every library trust these authorities, Apprise and a hospital's own client included."""
    for variable in BUNDLE_VARIABLES:
        # The variable names one file, which replaces the usual authorities, so we join them.
        os.environ[variable] = _join_bundles([*_usual_bundles(variable), authorities])


def write_trusted_bundle() -> str:
    """Join every authority that we trust into one file, for libpq, and return its path."""
    return _join_bundles(_usual_bundles("SSL_CERT_FILE"))


def broker_options(url: str) -> dict[str, Any] | None:
    """Return the options that make kombu verify the broker's certificate and its name.

    kombu drops these options if the URL has `ssl_…` parameters of its own.
    """
    parts = urlsplit(url)
    if parts.scheme == "rediss":
        return {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
    if parts.scheme == "amqps":
        return {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": parts.hostname}
    return None


def respell_for_redis_py(url: str) -> str:
    """Rewrite the broker's `CERT_NONE` as `none`, so that one URL serves the cache too."""
    return re.sub(r"(?<=[?&]ssl_cert_reqs=)CERT_(\w+)", lambda found: found[1].lower(), url)


def _usual_bundles(variable: str) -> list[Path]:
    chosen = os.environ.get(variable)
    names = [chosen] if chosen else [certifi.where(), ssl.get_default_verify_paths().openssl_cafile]
    return [Path(name) for name in names if Path(name).is_file()]


def _join_bundles(bundles: list[Path]) -> str:
    """Join the bundles into a file that lasts as long as this process, and return its path."""
    with tempfile.TemporaryFile() as file:
        file.write(b"\n".join(bundle.read_bytes() for bundle in bundles))
        kept = os.dup(file.fileno())
    os.set_inheritable(kept, True)  # `up` starts itself over, with the path in its environment
    return f"/proc/{os.getpid()}/fd/{kept}"
