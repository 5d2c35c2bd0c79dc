import pytest

from tests.support.correcting import died
from tests.support.driving import notify, send


@pytest.fixture
def phone(simulator):
    """What the provider was asked to send."""
    return simulator.alimtalk.messages


@pytest.fixture
def notified(phone):
    send(formCd="QOL02", msgId="M-1")
    notify()


@pytest.fixture
def dead(simulator):
    return died(formCd="PAIN1", msgId="M-1")
