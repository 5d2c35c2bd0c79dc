"""Ways to disrupt a stack for the length of a `with` block, for the drill and the soak."""

import signal
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from simulator.faults import Fault
from testbed.stack import Stack

Disruption = Callable[[Stack], AbstractContextManager[object]]


@contextmanager
def misbehaving(stack: Stack, /, **faults: Fault) -> Iterator[None]:
    stack.simulator.faults |= faults
    yield
    stack.simulator.faults |= {service: Fault() for service in faults}


@contextmanager
def frozen(stack: Stack, program: str) -> Iterator[None]:
    stack.signal(program, signal.SIGSTOP)
    try:
        yield
    finally:
        stack.signal(program, signal.SIGCONT)


@contextmanager
def kept_dead(stack: Stack, program: str) -> Iterator[None]:
    """Kill a program and freeze the supervisor, which would restart it within a second."""
    stack.process.send_signal(signal.SIGSTOP)
    try:
        stack.signal(program, signal.SIGKILL)
        yield
    finally:
        stack.process.send_signal(signal.SIGCONT)
