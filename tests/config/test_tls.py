"""Real TLS, to servers whose certificate a private authority made out to `localhost`."""

import socket
import ssl
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from standalone import programs
from standalone.files import as_dotenv
from standalone.ports import free_port
from standalone.supervisor import Program, Supervisor
from testbed.stack import clean_environ
from testbed.waiting import DEADLINE_SECONDS
from tests.config import tls_probe
from tests.support.certificates import Authority
from tests.support.sockets import listens

pytestmark = pytest.mark.live

ALL = {"broker", "cache", "hospital", "alerts"}
REDIS = {"broker", "cache"}


class Accepting(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    authority = Authority(tmp_path_factory.mktemp("private"))
    certificate, key = authority.issue("localhost")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    port = free_port()
    redis = [
        programs.path_of("redis-server"),
        *("--bind", "127.0.0.1", "--port", "0", "--save", "", "--tls-port", str(port)),
        *("--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"),
    ]
    with Supervisor(grace_seconds=10) as supervisor, HTTPServer(("127.0.0.1", 0), Accepting) as web:
        supervisor.start(Program("redis", redis))
        supervisor.wait_until(lambda: listens(port), "Redis")
        web.socket = context.wrap_socket(web.socket, server_side=True)
        threading.Thread(target=web.serve_forever, daemon=True).start()
        yield SimpleNamespace(
            file=str(authority.file), context=context, redis_port=port, web_port=web.server_port
        )
        web.shutdown()


@pytest.fixture
def reached(private, tmp_path):
    """Those of the services that a new process reaches, with these lines in its settings.env."""

    def probe(services, host="localhost", query="", environ=(), **settings):
        addresses = {
            "REDIS_URL": f"rediss://{host}:{private.redis_port}/0{query}",
            "HOSPITAL_URL": f"https://{host}:{private.web_port}",
            "ALERT_URLS": f"jsons://{host}:{private.web_port}/?cto=120&rto=120",
            "HTTP_TIMEOUT_SECONDS": "120",
        }
        (tmp_path / "settings.env").write_text(as_dotenv(addresses | settings))
        environ = clean_environ() | {"SURVEY_INBOX_HOME": str(tmp_path), **dict(environ)}
        command = [sys.executable, "-m", tls_probe.__name__, *services]
        return set(subprocess.check_output(command, env=environ, text=True).split())

    return probe


def test_an_unknown_authority_is_refused(reached):
    assert reached(ALL) == set()


def test_the_authority_in_ca_file_is_trusted(reached, private):
    assert reached(ALL, CA_FILE=private.file) == ALL


def test_its_certificate_for_another_name_is_refused(reached, private):
    assert reached(ALL, host="127.0.0.1", CA_FILE=private.file) == set()


def test_the_usual_authorities_stay_trusted_beside_it(reached, private, tmp_path):
    usual = {"SSL_CERT_FILE": private.file, "REQUESTS_CA_BUNDLE": private.file}
    assert reached(ALL, environ=usual, CA_FILE=str(Authority(tmp_path).file)) == ALL


START_OVER = """
import os, pathlib, sys
from config import tls
tls.also_trust(pathlib.Path(sys.argv[1]))
os.execvp("cat", ["cat", os.environ["SSL_CERT_FILE"]])
"""


def test_the_authorities_outlast_the_restart_that_up_makes(tmp_path):
    ours = Authority(tmp_path).file
    trusted = subprocess.check_output([sys.executable, "-c", START_OVER, ours], text=True)
    assert ours.read_text() in trusted
    assert trusted.count("BEGIN CERTIFICATE") > 1


@pytest.mark.parametrize("spelling", ["none", "CERT_NONE"])
def test_a_redis_url_can_turn_the_check_off(reached, spelling):
    assert reached(REDIS, host="127.0.0.1", query=f"?ssl_cert_reqs={spelling}") == REDIS


@pytest.mark.parametrize(("host", "expected"), [("localhost", REDIS), ("127.0.0.1", set())])
def test_a_redis_url_can_name_its_own_authority(reached, private, host, expected):
    query = f"?ssl_cert_reqs=required&ssl_ca_certs={private.file}"
    assert reached(REDIS, host=host, query=query) == expected


@pytest.mark.parametrize(("host", "greeting"), [("localhost", b"AMQP"), ("127.0.0.1", b"")])
def test_an_amqps_broker_is_greeted_only_under_its_own_name(reached, private, host, greeting):
    def first_bytes():
        try:
            with private.context.wrap_socket(broker.accept()[0], server_side=True) as client:
                return client.recv(4)
        except ssl.SSLError:
            return b""
        finally:
            broker.close()

    with socket.create_server(("127.0.0.1", 0)) as broker, ThreadPoolExecutor() as thread:
        broker.settimeout(DEADLINE_SECONDS)
        url = f"amqps://{host}:{broker.getsockname()[1]}//"
        heard = thread.submit(first_bytes)
        reached({"broker"}, CELERY_BROKER_URL=url, CA_FILE=private.file)
        assert heard.result() == greeting
