import argparse
import os
import shlex
import sys
from typing import Any, NoReturn

from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser

from legacy_adapter import profile
from legacy_adapter.intake.mllp.checks import require_listener_settings
from standalone import demo, ports
from standalone.backups import place
from standalone.backups.folder import Folder
from standalone.errors import CannotStart
from standalone.stack import Stack, occupy
from standalone.supervisor import own_command

FIRST_LOGIN = "Have a phone with an authenticator app at hand for the first login."


class Command(BaseCommand):
    help = "Runs everything in the foreground, with private servers unless their URLs are given."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--demo", action="store_true", help="with a simulated hospital and sample data"
        )
        # `up` passes this to itself: the names of the settings that it put into the environment.
        parser.add_argument("--chosen", nargs="*", help=argparse.SUPPRESS)

    def handle(self, *args: Any, chosen: list[str] | None, **options: Any) -> None:
        home = demo.choose_home() if options["demo"] else settings.HOME
        if not options["demo"] and demo.password_file(home).exists():
            raise CannotStart(f"{home.path} holds a demo. Set SURVEY_INBOX_HOME to another folder.")
        with occupy(home) as stack:
            if chosen is None:
                _choose_settings(stack, options["demo"])
                _restart_with_settings(stack, options["demo"])
            stack.chosen = {name: os.environ[name] for name in chosen}
            stack.start_servers()
            stack.run_command("migrate", "--verbosity=0")
            if options["demo"]:
                demo.run(stack)
            else:
                stack.start_roles()
                print(_welcome(stack), flush=True)
            stack.supervisor.run_until_stopped()


def _choose_settings(stack: Stack, is_demo: bool) -> None:
    env = stack.settings
    require_listener_settings(env)
    ports.require_free(str(env.BIND), env.PORT)
    if env.MLLP_PORT:
        ports.require_free(str(env.mllp_bind), env.MLLP_PORT, "MLLP_PORT")
    if is_demo:
        demo.choose_settings(stack)
    _refuse_to_replace_a_lost_database(stack)
    stack.generate_secrets()
    stack.choose_servers()


def _refuse_to_replace_a_lost_database(stack: Stack) -> None:
    """An empty database would take messages as if the hospital's patients were all new."""
    home, folder = stack.home, place.find_folder_of_lost_home(stack.home, stack.settings)
    if stack.settings.DATABASE_URL or (home.path / "postgres" / "data").exists():
        return
    if folder.copies():
        raise CannotStart(
            f"{home.path} has no database, but {folder.path} holds backups of one. Run "
            f"`survey-inbox restore {shlex.quote(str(folder.path))} --secrets FILE` with your copy "
            "of secrets.env. To begin with an empty database, move that folder away."
        )


def _restart_with_settings(stack: Stack, is_demo: bool) -> NoReturn:
    """Replace this process, because Django reads its settings once and the roles are forks."""
    stack.supervisor.stop_if_asked()
    command = own_command("up", "--chosen", *stack.chosen)
    if is_demo:
        command.append("--demo")
    os.execve(command[0], command, stack.environ)


def _welcome(stack: Stack) -> str:
    env, home = stack.settings, stack.home
    program = f"SURVEY_INBOX_HOME={shlex.quote(str(home.path))} {sys.prefix}/bin/survey-inbox"
    hospital = "set" if env.HOSPITAL_URL else "not set, so calls to it wait. Set HOSPITAL_URL."
    routes = (each for each in profile.current().routes if each.path)
    addresses = (
        f"{','.join(each.methods)} {env.local_url}/{each.path.lstrip('/')}" for each in routes
    )
    intake = "\n  Intake       ".join(dict.fromkeys(addresses))
    if env.MLLP_PORT:
        intake += f"\n  HL7          MLLP on {env.mllp_bind}, port {env.MLLP_PORT}"
    phone = f"\n{'':15}{FIRST_LOGIN}" if env.REQUIRE_SECOND_FACTOR else ""
    backups = "yours to make, since the database is your own"
    if "DATABASE_URL" in stack.chosen:
        backups = f"{Folder.of(home, env).path} (BACKUP_FOLDER; it belongs on another disk)"
    return f"""
Survey Inbox is running. Ctrl-C stops it.

  Admin        {settings.ADMIN_URL}/admin/
  First admin  {program} createsuperuser{phone}
  Intake       {intake}
  Intake key   INTAKE_API_KEYS in {home.secrets_file}, unless you set it yourself
  Read key     READ_API_KEYS, likewise. Only this key reads patients' answers.
  Hospital     {hospital}
  Backups      {backups}
  Settings     the environment, or {home.settings_file}

Keep a copy of the keys elsewhere: without ENCRYPTION_KEYS, no data and no backup can be read.
"""
