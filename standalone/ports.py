import os
import random
import socket
from contextlib import suppress

from standalone.errors import CannotStart


def free_port() -> int:
    """Find a free port below the ephemeral range, where no client takes it during a restart."""
    # Two processes with the same seed, as shuffled tests have, would choose the same ports.
    for port in random.SystemRandom().sample(range(20000, 32000), 500):
        with suppress(CannotStart):
            require_free("127.0.0.1", port)
            return port
    raise CannotStart("No port is free.")


def require_free(address: str, port: int, setting: str = "PORT") -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        socket.create_server((address, port), family=family).close()
    except OSError as error:
        raise CannotStart(
            f"Port {port} on {address} cannot be used: {os.strerror(error.errno or 0).lower()}. "
            f"Stop whatever uses it, or set {setting} to another."
        ) from None


def is_listened_on(address: str, port: int) -> bool:
    try:
        socket.create_connection((address, port), timeout=1).close()
    except OSError:
        return False
    return True
