"""A hospital's days with release 1.0.0. This runs in that release, so it uses that one's names."""

import json
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import Group, Permission, User
from django.test import Client
from django.utils import timezone

from inbox import alerts, ledger, retention
from inbox.models import Message
from inbox.sweep import sweep
from simulator.faults import Fault
from standalone import chores, demo, sample_forms
from survey import keys
from survey.models import Assignment, Form, Notice
from survey.notices import following, scheduling
from tests import driving
from tests.driving import age, notify, work, work_to_the_end
from tests.releases import NEVER_EXPIRING, PASSWORD

ANSWERS = {"consent0": "yes", "q1": "0", "q2": "1", "q3": "1", "q4": "2", "q5": "어지러움"}


def configure(**values):
    settings.ENV = settings.ENV.model_copy(update=values)


def send(number, **fields):
    """Each survey has a patient of its own, who is named after it."""
    usual = {"patno": f"P-{number}", "patNm": number, "msgId": f"M-{number}", "srvyNo": "SV1"}
    return driving.send(srvyDrawupNo=number, **usual | fields)


def live_through(simulator):
    simulator.reset(speed=0)
    simulator.hospital.surveys |= dict.fromkeys(["SV1", "SV2", "SV3"], NEVER_EXPIRING)
    configure(**demo.simulator_settings(simulator.url))
    configure(HTTP_TRIES=1, INBOX_RETRY_SECONDS=20, INBOX_LEASE_SECONDS=20)
    operator = set_up_the_install()
    finish_some(simulator, operator)
    fail_some(simulator, operator)
    leave_some_waiting(simulator, operator)


def set_up_the_install():
    sample_forms.load()
    chores.write_schedule()
    for group in Group.objects.order_by("name"):
        user = User.objects.create_user(group.name.lower(), password=PASSWORD, is_staff=True)
        user.groups.add(group)
    permission = Permission.objects.get
    Group.objects.get(name="Operator").permissions.remove(
        permission(codename="delete_distribution")
    )
    Group.objects.get(name="Viewer").permissions.add(permission(codename="view_auditentry"))
    operator = Client()
    operator.post("/admin/login/", {"username": "operator", "password": PASSWORD})
    form = Form.objects.get(code="PAIN01")
    operator.post(f"/admin/survey/form/{form.pk}/urgent/", {"urgent": "where=Chest"})
    return operator


def finish_some(simulator, operator):
    send("WIPED", sendYn="N")
    work()
    age(Message.objects.all(), "received_at", "finished_at", days=8)
    retention.purge()

    keyed = {"srvyDrawupNo": "KEYED", "patno": "P-KEYED", "formCd": "QOL02", "srvyNo": "SV1"}
    driving.post_body(json.dumps(keyed), **{"Idempotency-Key": "k1"})
    for number in ("ANSWERED", "VOIDED", "OPEN-LINK", "CANCELLED", "SUBMITTED"):
        send(number)
    send("UNREACHED", mblNo="010-0000-7777")
    send("IN-2099", sendDtm="20990105093000")
    notify()
    for message in simulator.alimtalk.messages:
        message["at"] -= 60
    Notice.objects.update(follow_at=timezone.now())
    following.follow_notices()

    links = {each["name"]: urlsplit(each["url"]).path for each in simulator.alimtalk.messages}
    for number in ("ANSWERED", "VOIDED"):
        Client().post(links[number], ANSWERS)
    voided = Assignment.objects.get(subject=keys.subject("VOIDED"))
    operator.post(f"/admin/survey/assignment/{voided.pk}/void/", {"reason": "A stranger's"})
    operator.post(f"/admin/timeline/{keys.subject('ANSWERED')}/reveal/", {"reason": "She called"})
    send("CANCELLED", msgType="CANCEL")
    send("SUBMITTED", msgType="SUBMIT")
    work()


def fail_some(simulator, operator):
    simulator.faults["results"] = Fault("fail", status=400, body="Unknown", only="DEAD-RESULT")
    send("DEAD-RESULT", sendYn="N")
    send("DEAD", formCd="PAIN07")
    send("SUPERSEDED", formCd="PAIN08")
    dismissed = send("DISMISSED", msgType="CANCEL")
    work_to_the_end()
    send("SUPERSEDED", sendYn="N")
    work()
    choice = {"ids": dismissed, "seen_at": timezone.now().isoformat(), "note": "Sent in error"}
    operator.post("/admin/act/dismiss/", choice)
    sweep()


def leave_some_waiting(simulator, operator):
    send("ON-ITS-WAY")
    notify()
    simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
    send("IN-DOUBT")
    notify()

    simulator.faults["results"] = Fault("fail", status=400, body="Busy", only="FAILED-RESULT")
    simulator.faults["lookups"] = Fault("fail", status=400, body="Try later", only="SV2")
    send("FAILED-RESULT", sendYn="N")
    send("FAILED", srvyNo="SV2")
    send("FAILED", msgType="CANCEL", msgId="M-HELD")
    work()

    send("NOTICE-QUEUED")
    work("registration")
    scheduling.queue_due_notices()
    send("NOTICE-DUE")
    work("registration")
    ledger.claim("results")  # and its worker dies

    simulator.faults["lookups"] = Fault("fail", status=503, headers={"Retry-After": "20"})
    send("OUTAGE", srvyNo="SV3")
    send("PARKED", srvyNo="SV3")
    work("registration")
    send("PROCESSING")
    ledger.claim("registration")
    korean = driving.MESSAGE | {"srvyDrawupNo": "RECEIVED", "srvyNo": "SV1", "patNm": "박똠뷁"}
    body = json.dumps(korean, ensure_ascii=False).encode("cp949")
    driving.post_body(body, "application/json; charset=EUC-KR")

    usual = settings.ENV
    configure(ALERT_URLS=["json://127.0.0.1:1/alerts"])
    alerts.watch()
    settings.ENV = usual
    operator.post("/admin/pause/results/", {"pause": ""})
