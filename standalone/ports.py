import os
import random
import socket

from standalone.errors import CannotStart


def free_port() -> int:
    """Find a free port below the ephemeral range, where no client takes it during a restart."""
    return next(port for port in random.sample(range(20000, 32000), 500) if _is_free(port))


def require_free(address: str, port: int, setting: str = "PORT") -> None:
    try:
        _bind(address, port)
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


def _is_free(port: int) -> bool:
    try:
        _bind("127.0.0.1", port)
    except OSError:
        return False
    return True


def _bind(address: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    socket.create_server((address, port), family=family).close()
