from ipaddress import ip_network

import pytest
from django.test import Client

from testbed.stack import INTAKE
from tests.support.driving import MESSAGE


@pytest.mark.parametrize(
    ("peer", "forwarded", "status"),
    [
        ("192.0.2.7", "", 200),
        ("::ffff:192.0.2.7", "", 200),
        ("198.51.100.1", "", 401),
        ("198.51.100.1", "192.0.2.7", 401),  # no trusted proxy wrote it
        ("192.0.2.1", "192.0.2.7", 200),
        ("192.0.2.1", "192.0.2.7, 198.51.100.1", 401),  # the sender wrote the first
        ("192.0.2.1", "nonsense", 401),
        ("192.0.2.1", "", 401),  # the proxy itself, although it is in the network
    ],
)
def test_a_keyless_sender_is_admitted_by_its_real_address(db, configure, peer, forwarded, status):
    configure(
        INTAKE_ALLOWED_NETWORKS=[ip_network("192.0.2.0/24")],
        TRUSTED_PROXIES=[ip_network("192.0.2.1")],
    )
    response = Client(REMOTE_ADDR=peer).post(
        INTAKE, MESSAGE, "application/json", headers={"X-Forwarded-For": forwarded}
    )
    assert response.status_code == status
