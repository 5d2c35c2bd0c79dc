"""What can be held of deploy/compose.yml without a Docker engine."""

import subprocess
from ipaddress import ip_address, ip_network
from pathlib import Path

import pytest
import yaml
from django.core.management import get_commands
from psycopg.conninfo import conninfo_to_dict

from config.environment import Environment
from config.postgres import certificates
from inbox.access.client_address import is_within

COMPOSE = yaml.safe_load((Path(__file__).parents[2] / "deploy" / "compose.yml").read_text())
SERVICES = COMPOSE["services"]
ROLES = [name for name, service in SERVICES.items() if "build" in service]
PASSWORD = "p@ss/w#rd?%41$x :"
WEB_FINISHES_WITHIN_SECONDS = 30


def filled_in(values, **dotenv):
    """Compose takes its ${…} forms from the shell."""
    dotenv["POSTGRES_PASSWORD"] = PASSWORD
    return {
        name: subprocess.check_output(["/bin/sh", "-c", f'printf %s "{text}"'], env=dotenv).decode()
        for name, text in values.items()
    }


@pytest.mark.parametrize("role", ROLES)
def test_each_role_runs_a_command_that_exists(role):
    assert SERVICES[role]["command"][0] in get_commands()


@pytest.mark.parametrize("role", ROLES)
def test_any_password_reaches_a_role_as_the_database_got_it(role):
    ours, servers = (filled_in(SERVICES[name]["environment"]) for name in (role, "postgres"))
    assert ours["PGPASSWORD"] == servers["POSTGRES_PASSWORD"] == PASSWORD
    address = conninfo_to_dict(ours["DATABASE_URL"])
    assert (address["user"], address["host"]) == (servers["POSTGRES_USER"], "postgres")


def test_no_certificate_is_asked_of_the_containers_own_database():
    address = conninfo_to_dict(SERVICES["web"]["environment"]["DATABASE_URL"])
    assert certificates.parameters_to_add(address) == {}


@pytest.mark.parametrize("moved", [{}, {"NETWORK_PREFIX": "10.77.1"}], ids=["usual", "moved"])
def test_trusting_a_proxy_on_this_machine_trusts_the_gateway_and_no_container(moved):
    network = filled_in(COMPOSE["networks"]["default"]["ipam"]["config"][0], **moved)
    web = filled_in(SERVICES["web"]["environment"], TRUSTED_PROXIES="127.0.0.1", **moved)
    proxies = Environment.model_validate(web).TRUSTED_PROXIES
    trusted = [each for each in ip_network(network["subnet"]) if is_within(str(each), proxies)]
    assert trusted == [ip_address(network["gateway"])]


def test_no_proxy_is_trusted_unasked():
    assert filled_in(SERVICES["web"]["environment"])["TRUSTED_PROXIES"] == ""


@pytest.mark.parametrize(
    ("role", "seconds"),
    [("web", WEB_FINISHES_WITHIN_SECONDS), ("worker", Environment().INBOX_LEASE_SECONDS)],
)
def test_a_role_has_time_to_finish_its_work(role, seconds):
    assert int(SERVICES[role]["stop_grace_period"].removesuffix("s")) > seconds
