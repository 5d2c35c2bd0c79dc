"""A real nginx on deploy/nginx.conf, in which only the addresses and the log's folder change."""

import os
import shutil
import socket
import ssl
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from standalone.ports import free_port
from standalone.supervisor import Program, Supervisor
from testbed.waiting import DEADLINE_SECONDS
from tests.support.certificates import Authority
from tests.support.sockets import listens

SHIPPED = Path(__file__).parents[2] / "deploy" / "nginx.conf"
# The shipped file must hold even where the machine's own settings are lax.
SURROUNDINGS = """
daemon off;
master_process off;
pid nginx.pid;
error_log logs/error.log info;
events { worker_connections 768; }
http {
    access_log logs/access.log;
    underscores_in_headers on;
    ignore_invalid_headers off;
    proxy_request_buffering off;
    proxy_buffering off;
    proxy_http_version 1.1;
    lingering_time 1h;
    lingering_timeout 1h;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include shipped.conf;
}
"""


class Listener:
    def __init__(self, authority):
        self.port = free_port()
        self.url = f"https://localhost:{self.port}"
        self.tls = ssl.create_default_context(cafile=authority.file)

    def client(self, address="127.0.0.1"):
        transport = httpx.HTTPTransport(verify=self.tls, local_address=address)
        return httpx.Client(base_url=self.url, transport=transport, timeout=DEADLINE_SECONDS)

    def request(self, method, path, address="127.0.0.1", **options):
        """The path goes as written, dot segments and all."""
        with self.client(address) as client:
            return client.request(method, "/", extensions={"target": path.encode()}, **options)

    def send(self, text, address="127.0.0.1"):
        """A connection on which this much has been sent."""
        plain = socket.create_connection(("127.0.0.1", self.port), DEADLINE_SECONDS, (address, 0))
        connection = self.tls.wrap_socket(plain, server_hostname="localhost")
        connection.sendall(text.encode())
        return connection


class Nginx:
    def __init__(self, folder, upstream_port):
        self._folder = folder
        for name in ("logs", "survey-inbox"):
            (folder / name).mkdir()
        authority = Authority(folder)
        for file in authority.issue("localhost"):
            for name in ("public", "inner"):
                shutil.copy(file, folder / "survey-inbox" / f"{name}{file.suffix}")
        self.public, self.inner = Listener(authority), Listener(authority)
        text = SHIPPED.read_text()
        for shipped, ours in {
            "server 127.0.0.1:8000;": f"server 127.0.0.1:{upstream_port};",
            "listen 443 ": f"listen 127.0.0.1:{self.public.port} ",
            "listen 127.0.0.1:8443 ": f"listen 127.0.0.1:{self.inner.port} ",
            "/var/log/nginx/": "logs/",
        }.items():
            assert shipped in text
            text = text.replace(shipped, ours)
        (folder / "shipped.conf").write_text(text)
        (folder / "nginx.conf").write_text(SURROUNDINGS)

    @contextmanager
    def running(self):
        program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
        if program is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not on PATH.")
        command = [program, "-p", self._folder, "-c", "nginx.conf", "-e", "stderr"]
        with Supervisor(grace_seconds=10) as supervisor:
            supervisor.start(Program("nginx", command))
            supervisor.wait_until(lambda: listens(self.inner.port), "nginx")
            yield self

    def logs(self):
        return "".join(file.read_text() for file in (self._folder / "logs").iterdir())
