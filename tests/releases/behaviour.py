"""Prints what today's code does with a release's data, in codes, counts and links alone.

With `--reword`, every English message of the code is changed first. The stored rows keep theirs.
"""

import json
import re
import sys
from functools import wraps

import django
from django.utils.translation import trans_real

from inbox import phrases

PLACEHOLDER_OR_WORD = re.compile(r"(\{.*?\}|%\(\w+\)\w|%\w|<.*?>|&\w+;)|([A-Za-z]+)")
CONTROLS = re.compile(r'(?:href|action|name)="([^"?]*)')
SCREENS = ["", "failures/", "patients/", "uptake/", "inbox/auditentry/", "survey/followup/"]


def reword_everything():
    def reworded(text):
        return PLACEHOLDER_OR_WORD.sub(lambda found: found[1] or f"x{found[2].swapcase()}", text)

    def rewording(translate):
        return wraps(translate)(lambda *arguments: reworded(translate(*arguments)))

    fill = phrases._fill
    phrases._fill = lambda english, values, **recipe: fill(reworded(english), values, **recipe)
    trans_real.gettext = rewording(trans_real.gettext)
    trans_real.ngettext = rewording(trans_real.ngettext)


def observe():
    from django.contrib.auth.models import User
    from django.test import Client

    from inbox.models import Message
    from inbox.monitoring import services
    from survey.models import Assignment, FollowUp, Notice
    from tests.support.driving import AUTHORIZED

    operator = Client()
    operator.force_login(
        User.objects.get(username="operator"), "django.contrib.auth.backends.ModelBackend"
    )
    subjects = Message.objects.values_list("subject", flat=True)
    screens = [*SCREENS, *(f"timeline/{subject}/" for subject in set(subjects))]
    screens += [f"survey/followup/{row.pk}/change/" for row in FollowUp.objects.all()]
    pages = {screen: operator.get(f"/admin/{screen}") for screen in screens}
    statuses = {
        number: operator.get(f"/api/legacy/surveys/{number}", headers=AUTHORIZED).json()
        for number in Assignment.objects.values_list("number", flat=True)
    }
    return {
        "screens": {
            screen: [page.status_code, sorted(CONTROLS.findall(page.text))]
            for screen, page in pages.items()
        },
        "surveys": {
            number: [status.get("state"), [each["state"] for each in status.get("notices", [])]]
            for number, status in statuses.items()
        },
        "rows": sorted(Message.objects.values_list("topic", "subject", "status", "attempts")),
        "notices": sorted(Notice.objects.values_list("assignment_id", "state")),
        "services": [state.condition for state in services.states()],
    }


def main():
    if "--reword" in sys.argv:
        reword_everything()
    django.setup()
    from django.conf import settings
    from django.test.utils import setup_test_environment

    from inbox.errors import Failure
    from simulator.server import Simulator
    from simulator.settings import simulator_settings
    from tests.releases import NEVER_EXPIRING
    from tests.releases.stored import FORMAT_2
    from tests.releases.test_format_2 import finish_the_waiting_work

    setup_test_environment()
    with Simulator(speed=0) as outside:
        outside.alimtalk.messages += FORMAT_2.notices_sent
        outside.hospital.surveys |= dict.fromkeys(["SV1", "SV2", "SV3"], NEVER_EXPIRING)
        settings.ENV = settings.ENV.model_copy(update=simulator_settings(outside.url))
        before = observe()
        finish_the_waiting_work()
        heard = sorted(
            [each["srvyDrawupNo"], each["resultCd"]] for each in outside.hospital.results
        )
        seen = {"before": before, "heard": heard, "after": observe()}
    print(json.dumps({"a message": Failure.reason, "behaviour": seen}))


if __name__ == "__main__":
    main()
