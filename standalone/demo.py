"""`up --demo`: the product, a simulated hospital, sample forms and a sample burst."""

import os
import secrets
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from config.home import Home
from simulator.sender_profile import REMINDER_TEMPLATE_CODE
from simulator.settings import pager_url, simulator_settings
from standalone.errors import CannotStart
from standalone.files import open_private, write_private
from standalone.ports import free_port
from standalone.stack import Stack
from standalone.supervisor import Program

SIMULATOR = [sys.executable, "-P", "-m", "simulator"]
# The operator's own settings win over these.
DEMO_DEFAULTS = {
    "INBOX_RETRY_SECONDS": "1",
    "INBOX_SWEEP_SECONDS": "1",
    "INBOX_LEASE_SECONDS": "30",
    "IMPORT_QUIET_SECONDS": "2",
    "BREAKER_OPEN_SECONDS": "5",
    "QUIET_HOURS": "",
    "REMINDER_HOURS": "0.05",
    "NOTICE_MIN_INTERVAL_MINUTES": "1",
    "URGENT_REPEAT_MINUTES": "1",
    "URGENT_CLOSE_MINUTES": "3",
    "URGENT_DRAFT_MINUTES": "1",
    "LOG_FORMAT": "text",
    "REQUIRE_SECOND_FACTOR": "false",
}
DOUBTFUL_LIST = """\
srvyDrawupNo,patno,formCd,srvyNo,mblNo,sendDtm
DEMO-LIST-1,00090101,PAIN01,SV1,010-0000-9101,
DEMO-LIST-2,00090102,PAIN01,SV1,010-0000-9102,2020-01-05
"""
SAMPLES_STORY = """\
29 of the 273 sample messages name the form PAIN07, which does not exist. They are DEAD within a
minute. Mend them on the console's Failures page.

One message has a date that can be read in two ways. Its notice waits until you set the time: see
the dashboard. One more request names no form, and is refused. Correct it under Refused.

Some sample patients answer, and two decline. Four cannot walk, which is urgent: two in oncology,
and two in cardiology, of whom one never presses Send. See the pager, and log in as each clinician.
The pagers are under More, Alert channels.

Some patients change. Search for DEMO-MOVES, who answers and then gets a new number, DEMO-DIES,
DEMO-WRONG, whose notice reaches a stranger, DEMO-LOCKED and DEMO-MERGED. The dashboard lists those
who need you. The phone that ends in 9007 has two surveys, behind the birth date 19480523.

The silent patients are reminded after three minutes. Uptake and Export show the rest, and an open
survey's timeline has "Answer with help".

Under Forms, open PAIN01 to mend its wording or download it as a workbook. For a form of your own,
"Import questions" offers a template workbook, and takes a REDCap data dictionary too.

Two plans have a year of history. Log in as orthopaedics and find DEMO-KNEE, or as oncology and find
DEMO-WEEKLY. Both have got worse, so they are under To review, with those who missed a time point.

The hospital has dropped a list with an old date into the watched folder. It waits for you under
Import, Dropped files. Drop a list of your own there too.
"""


def password_file(home: Home) -> Path:
    """Return the file with the demo admin's password. It also marks the home as a demo's."""
    return home.path / "demo-password"


def choose_home() -> Home:
    """Return the current home, or a folder inside it if it holds a real install."""
    home = Home.current(default_name="survey-inbox-demo")
    holds_real_install = home.secrets_file.exists() and not password_file(home).exists()
    return Home(home.path / "demo") if holds_real_install else home


def choose_settings(stack: Stack) -> None:
    home = stack.home
    if not password_file(home).exists():
        write_private(password_file(home), secrets.token_urlsafe(12))
    simulator_url = f"http://127.0.0.1:{free_port()}"
    given = stack.settings.model_fields_set
    # The backups are in the home, so that removing the home removes the whole demo.
    defaults = DEMO_DEFAULTS | {"BACKUP_FOLDER": str(home.path / "backups")}
    stack.chosen |= {name: value for name, value in defaults.items() if name not in given}
    # These win over the operator's, so that a demo never reaches a real hospital or phone.
    stack.chosen |= simulator_settings(simulator_url) | {
        "ALIMTALK_REMINDER_TEMPLATE_CODE": REMINDER_TEMPLATE_CODE,
        "URGENT_ALERT_URLS": pager_url(simulator_url),
        "IMPORT_FOLDER": str(_watched_folder(home)),
    }
    _watched_folder(home).mkdir(exist_ok=True)


def _watched_folder(home: Home) -> Path:
    return home.path / "dropped"


def run(stack: Stack) -> None:
    home, simulator_url = stack.home, stack.settings.HOSPITAL_URL
    log = open_private(home.path / "demo.log")
    stack.run_command("load_samples")
    serve = [*SIMULATOR, "serve", f"--port={urlsplit(simulator_url).port}", "--patients"]
    stack.supervisor.start(Program("simulator", serve, log=log))
    stack.start_roles(log)

    intake_url = f"{stack.settings.local_url}/{stack.settings.INTAKE_PATH.lstrip('/')}"
    key = stack.settings.INTAKE_API_KEYS[0]
    print(_welcome(stack, intake_url, key, simulator_url), flush=True)
    burst_sent = home.path / "demo-burst-sent"
    if not burst_sent.exists():
        print(SAMPLES_STORY, flush=True)
        (_watched_folder(home) / "list.csv").write_text(DOUBTFUL_LIST)
        send = [*SIMULATOR, "burst", intake_url, "--flawed", "--cardiology"]
        send += ["--lives", simulator_url]
        burst = Program("burst", send, {**os.environ, "INTAKE_KEY": key})
        with suppress(CannotStart):  # the burst has said why, and the demo runs without it
            stack.supervisor.run_once(burst)
            burst_sent.touch()


def _welcome(stack: Stack, intake_url: str, key: str, simulator_url: str) -> str:
    message = (
        '{"srvyDrawupNo": "TRY-1", "patno": "00012345", "formCd": "PAIN01", "srvyNo": "SV1", '
        '"patNm": "Test patient", "mblNo": "010-0000-1234"}'
    )
    headers = f"-H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"
    return f"""
The Survey Inbox demo is running. Ctrl-C stops it.

  Admin       {stack.settings.local_url}/admin/
  Login       admin / {password_file(stack.home).read_text()}
  Clinicians  oncology, cardiology and orthopaedics, with the same password
  Intake key  {key}
  Read key    {stack.settings.READ_API_KEYS[0]}  (for GET /api/legacy/surveys/TRY-1/response)
  Phone       {simulator_url}/phone  (the notices, as patients get them)
  Pager       {simulator_url}/pager  (urgent alerts, as staff get them)
  Hospital    {simulator_url}/  (make it fail, hang or slow down)
  Folder      {_watched_folder(stack.home)}  (lists that are dropped here are imported)
  Home        SURVEY_INBOX_HOME={stack.home.path}  (the log is demo.log)

Send a message, then open its notice on the phone:

  curl {intake_url} {headers} -d '{message}'

New here? docs/start/ in the source has a short path for each reader. Begin with operator.md.
"""
