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
    """In every library at once, those of Apprise and of a hospital's own client included."""
    for variable in BUNDLE_VARIABLES:
        # Each names one file, which replaces the usual authorities, so we join the two.
        os.environ[variable] = _joined([*_usual_bundles(variable), authorities])


def trusted_file() -> str:
    """The path of one file with all that we trust, for a library that reads neither variable."""
    return _joined(_usual_bundles("SSL_CERT_FILE"))


def broker_options(url: str) -> dict[str, Any] | None:
    """Left alone, kombu checks nothing of Redis's certificate, and not the name in RabbitMQ's.

    It drops these options if the URL has `ssl_…` parameters of its own.
    """
    parts = urlsplit(url)
    by_scheme: dict[str, dict[str, Any]] = {
        "rediss": {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True},
        "amqps": {"cert_reqs": ssl.CERT_REQUIRED, "server_hostname": parts.hostname},
    }
    return by_scheme.get(parts.scheme)


def for_redis_py(url: str) -> str:
    """One URL serves cache and broker, but only the broker reads `CERT_NONE` for `none`."""
    return re.sub(r"(?<=[?&]ssl_cert_reqs=)CERT_(\w+)", lambda found: found[1].lower(), url)


def _usual_bundles(variable: str) -> list[Path]:
    chosen = os.environ.get(variable)
    names = [chosen] if chosen else [certifi.where(), ssl.get_default_verify_paths().openssl_cafile]
    return [Path(name) for name in names if Path(name).is_file()]


def _joined(bundles: list[Path]) -> str:
    """A path that is good for as long as this process lives, and leaves nothing behind."""
    with tempfile.TemporaryFile() as file:
        file.write(b"\n".join(bundle.read_bytes() for bundle in bundles))
        kept = os.dup(file.fileno())
    os.set_inheritable(kept, True)  # `up` starts itself over, with the path in its environment
    return f"/proc/{os.getpid()}/fd/{kept}"
