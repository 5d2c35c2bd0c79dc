"""Has a release store its data, back it up and say what it reads. `make_data` runs this there."""

import json
import os
import shutil
import sys
import tempfile
from importlib import import_module
from pathlib import Path

import django

from standalone import servers
from standalone.supervisor import Supervisor
from testbed.stack import KEY, clean_environ
from tests.releases import SECRETS


def record(format_number, folder, home, supervisor):
    from simulator.server import Simulator

    with Simulator(speed=0) as simulator:
        shutil.copy(SECRETS, home)
        environ = clean_environ()
        os.environ.clear()
        os.environ.update(
            environ,
            DJANGO_SETTINGS_MODULE="config.settings",
            SURVEY_INBOX_HOME=str(home),
            DATABASE_URL=servers.start_postgres(supervisor, home),
            REDIS_URL=servers.start_redis(supervisor, home),
            INTAKE_API_KEYS=KEY,
            QUIET_HOURS="",
        )
        django.setup()
        from django.core.management import call_command
        from django.test.utils import setup_test_environment

        from tests.releases import reading

        setup_test_environment()  # so that a page has its `context`
        call_command("migrate", verbosity=0)
        history = import_module(f"tests.releases.format_{format_number}.history")
        if handed_out := history.live_through(simulator):
            write(folder / "handed_out.json", handed_out)
        write(folder / "read.json", reading.everything(format_number, read_key=KEY))
        call_command("backup", folder / "backup.dump")
        write(folder / "provider.json", [each | {"at": 0} for each in simulator.alimtalk.messages])


def write(file, content):
    file.write_text(as_json(content) + "\n")


def as_json(value):
    """With each item of a list on one line."""
    if isinstance(value, list):
        items = (json.dumps(each, ensure_ascii=False) for each in value)
        return "[\n{}\n]".format(",\n".join(items))
    if isinstance(value, dict):
        members = (f"{json.dumps(name)}: {as_json(each)}" for name, each in sorted(value.items()))
        return "{{\n{}\n}}".format(",\n".join(members))
    return json.dumps(value, ensure_ascii=False)


if __name__ == "__main__":
    number = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as home, Supervisor(grace_seconds=10) as supervisor:
        record(number, Path(sys.argv[2], f"format_{number}"), Path(home), supervisor)
