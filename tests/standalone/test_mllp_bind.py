from urllib.parse import urlsplit

from legacy_adapter.profile.loading import EXAMPLES
from standalone.ports import free_port, is_listened_on
from testbed.mllp import ReceivingHospital


def test_the_hl7_listener_has_an_address_that_the_console_has_not(installs):
    port = free_port()
    with (
        ReceivingHospital() as hospital,
        installs.migrated(
            HOSPITAL_PROFILE=str(EXAMPLES / "hl7.toml"),
            HOSPITAL_URL=hospital.url,
            MLLP_BIND="127.0.0.2",
            MLLP_PORT=str(port),
            INTAKE_ALLOWED_NETWORKS="127.0.0.1",
        ) as stack,
    ):
        stack.up()
        assert is_listened_on("127.0.0.2", port)
        assert not is_listened_on("127.0.0.2", urlsplit(stack.url).port)
