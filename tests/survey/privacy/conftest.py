from urllib.parse import urlsplit

import pytest

from simulator.patients import send_answers
from tests.support.driving import notify, send, work


@pytest.fixture
def answered(simulator, client):
    send(formCd="QOL02")
    notify()
    send_answers(client, urlsplit(simulator.alimtalk.messages[0]["url"]).path, {"q0": "1"})
    work()
