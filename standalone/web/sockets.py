"""Socket limits, so that stalled connections never keep the hospital from connecting."""

import resource
import socket
from contextlib import suppress
from pathlib import Path

# In each process. Until its headers are in, nothing tells the hospital's connection from another.
MAX_CONNECTIONS = 10_000
OTHER_FILES = 256


def raise_file_limit() -> int:
    """Raise the limit on open files, often 1,024, and return how many connections fit in it."""
    usual, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = min(MAX_CONNECTIONS + OTHER_FILES, most)
    if files > usual:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, most))
    return max(files - OTHER_FILES, files // 2)


def drop_clients_that_stop_reading(milliseconds: int) -> None:
    """Have the kernel end each connection whose client reads nothing for so long.

    granian has no limit on writing and does not hand out its listener, so we search for it.
    """
    for file in list(Path("/proc/self/fd").iterdir()):
        with (
            suppress(OSError),
            socket.fromfd(int(file.name), socket.AF_INET, socket.SOCK_STREAM) as copy,
        ):
            if copy.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                copy.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
