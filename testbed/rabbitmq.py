"""A private RabbitMQ on loopback, from Debian's package."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from standalone.ports import free_port, is_listened_on
from standalone.supervisor import Program, Supervisor

SERVER = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")


@contextmanager
def running() -> Iterator[str]:
    port, mapper_port = free_port(), free_port()
    with tempfile.TemporaryDirectory() as folder, Supervisor(grace_seconds=20) as supervisor:
        env = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "ERL_EPMD_PORT": str(mapper_port),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODENAME": "drill@localhost",
            "RABBITMQ_NODE_IP_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODE_PORT": str(port),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}",
            "RABBITMQ_MNESIA_BASE": folder,
            "RABBITMQ_LOG_BASE": folder,
            "RABBITMQ_ENABLED_PLUGINS_FILE": f"{folder}/plugins",
        }
        with Path(folder, "output.log").open("wb") as log:
            # Started by us, or Erlang would leave one behind as a daemon.
            mapper = Program("epmd", [str(shutil.which("epmd"))], env, log, is_server=True)
            supervisor.start(mapper)
            supervisor.wait_until(
                lambda: is_listened_on("127.0.0.1", mapper_port), "Erlang's port mapper"
            )
            supervisor.start(Program("rabbitmq", [str(SERVER)], env, log, is_server=True))
            supervisor.wait_until(lambda: is_listened_on("127.0.0.1", port), "RabbitMQ")
            yield f"amqp://guest:guest@127.0.0.1:{port}//"
