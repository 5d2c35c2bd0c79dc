"""Has release 1.0.0 store its data, back it up and say what it reads. `make` runs this there."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import django

from standalone import demo, servers
from standalone.supervisor import Supervisor
from testbed.stack import KEY, clean_environ


def record(folder, home, supervisor):
    from simulator.server import Simulator

    with Simulator(speed=0) as simulator:
        shutil.copy(folder / "secrets.env", home)
        environ = clean_environ()
        os.environ.clear()
        os.environ.update(
            environ | demo.simulator_settings(simulator.url),
            DJANGO_SETTINGS_MODULE="config.settings",
            SURVEY_INBOX_HOME=str(home),
            DATABASE_URL=servers.start_postgres(supervisor, home),
            REDIS_URL=servers.start_redis(supervisor, home),
            INTAKE_API_KEYS=KEY,
            QUIET_HOURS="",
        )
        django.setup()
        from django.core.management import call_command

        from tests.releases import names, reading
        from tests.releases.format_1 import history

        call_command("migrate", verbosity=0)
        history.try_the_programs(home)
        history.live_through(simulator)
        write(folder / "read.json", reading.everything())
        call_command("backup", folder / "backup.dump")
        write(folder / "names.json", names.in_use())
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
    with tempfile.TemporaryDirectory() as home, Supervisor(grace_seconds=10) as supervisor:
        record(Path(sys.argv[1]), Path(home), supervisor)
