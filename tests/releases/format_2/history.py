"""A hospital's days with release 1.7.0. This runs in that release, so it uses that one's names."""

import itertools
import json
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.test import Client
from django.utils import timezone
from survey.uptake import counting

from inbox import ledger, retention
from inbox.models import Message
from inbox.monitoring import alerts
from inbox.sweep import sweep
from legacy_adapter.models import RefusedRequest
from simulator.faults import Fault
from simulator.settings import pager_url, simulator_settings
from standalone import beat_schedule, sample_forms
from survey import keys
from survey.models import Assignment, FollowUp, Form, Notice, Response, Task
from survey.notices import following, scheduling
from tests.releases import NEVER_EXPIRING, PASSWORD
from tests.releases.format_2 import forms
from tests.support import correcting, driving, logins
from tests.support.driving import age, notify, work, work_to_the_end
from tests.support.patient import CONSENT, Page, decline, helped_link

ANSWERS = CONSENT | {"q1": "0", "q2": "1", "q3": "1", "q4": "2", "q5": "어지러움"}
URGENT = ANSWERS | {"q4": "3"}
A_CENTURY_IN_MINUTES = 100 * 365 * 24 * 60


def configure(**values):
    settings.ENV = settings.ENV.model_copy(update=values)


def live_through(simulator):
    """Returns what people were handed, and the database does not hold."""
    simulator.reset(speed=0)
    simulator.hospital.surveys |= dict.fromkeys(["SV1", "SV2", "SV3"], NEVER_EXPIRING)
    configure(
        **simulator_settings(simulator.url),
        HTTP_TRIES=1,
        HELPED_LINK_MINUTES=A_CENTURY_IN_MINUTES,
        LOGIN_IDLE_MINUTES=30,
        URGENT_ALERT_URLS=[pager_url(simulator.url)],
    )
    hospital = Hospital(simulator)
    hospital.let_retention_wipe_some()
    hospital.answer_some()
    hospital.follow_some_up()
    hospital.decline_some()
    handed_out = {"helped_link": hospital.help_some(), **hospital.enrol_the_clinician()}
    hospital.correct_some()
    hospital.refuse_some()
    hospital.leave_reminders_waiting()
    hospital.leave_messages_waiting()
    return handed_out


class Hospital:
    def __init__(self, simulator):
        self.simulator = simulator
        self.phones = (f"010-0000-{ending}" for ending in itertools.count(1001))
        sample_forms.load(with_urgent_answers=True)
        forms.add_all()
        beat_schedule.write()
        for group in Group.objects.order_by("name"):
            user = User.objects.create_user(group.name.lower(), password=PASSWORD, is_staff=True)
            user.groups.add(group)
        self.operator, self.clinician = logged_in("operator"), logged_in("clinician")

    def message(self, number, **fields):
        """Each survey has a patient of its own, who is named after it."""
        patient = {"patno": f"P-{number}", "patNm": number, "mblNo": next(self.phones)}
        survey = {"srvyDrawupNo": number, "formCd": "PAIN01", "srvyNo": "SV1"}
        return survey | patient | {"msgId": f"M-{number}"} | fields

    def send(self, number, **fields):
        return driving.send(**self.message(number, **fields))

    def notified(self, number, **fields):
        """The patient's link."""
        self.send(number, **fields)
        notify()
        self.deliver()
        return urlsplit(self.simulator.alimtalk.messages[-1]["url"]).path

    def deliver(self):
        for message in self.simulator.alimtalk.messages:
            message["at"] -= 60
        Notice.objects.exclude(follow_at=None).update(follow_at=timezone.now())
        following.follow_notices()

    def let_retention_wipe_some(self):
        for number, days in (("ANSWERS-WIPED", 400), ("NUMBER-WIPED", 100)):
            Page(self.notified(number)).send(**ANSWERS)
            work()
            its = {"assignment": survey(number)}
            age(Assignment.objects.filter(subject=keys.subject(number)), "registered_at", days=days)
            age(Notice.objects.filter(**its), "queued_at", "accepted_at", "ended_at", days=days)
            age(Response.objects.filter(**its), "submitted_at", days=days)
            age(Task.objects.filter(**its), "closed_at", days=days)
            messages = Message.objects.filter(subject=keys.subject(number))
            age(messages, "received_at", "finished_at", days=days)
        self.send("WIPED", sendYn="N")
        work()
        age(Message.objects.filter(subject=keys.subject("WIPED")), "finished_at", days=8)
        retention.purge()

    def answer_some(self):
        Page(self.notified("ANSWERED")).send(**ANSWERS)
        reveal = f"/admin/timeline/{keys.subject('ANSWERED')}/reveal/"
        self.operator.post(reveal, {"reason": "She called"})
        for form, fields in {
            "SUMMED": {"q0": "1", "q1": "2"},
            "FHIRPATH": {"q0": "3", "q1": "0", "q2": "At night"},
            "CQL": {"q0": "1", "q1": "2", "q2": "3"},
        }.items():
            Page(self.notified(f"{form}-ANSWERED", formCd=form)).send(**CONSENT, **fields)
            self.notified(f"{form}-OPEN", formCd=form)
        Page(self.notified("DRAFT")).save(**CONSENT, q1="0", q2=["1", "2"], q5="하나\r\n둘")
        Page(self.notified("REVISED-DRAFT", formCd="REVISED")).save(**CONSENT, q0="1")
        self.notified("REVISED-OPEN", formCd="REVISED")
        keyed = json.dumps(self.message("KEYED", sendYn="N"))
        driving.post_body(keyed, **{"Idempotency-Key": "k1"})
        self.send("NEVER", sendDtm="9999-12-31", srvyNo="FORTNIGHT")
        self.send("IN-2099", sendDtm="20990105093000")
        work()

    def follow_some_up(self):
        take, close = {"take": 1}, {"close": 1, "outcome": "care_arranged", "note": "아들이 동행"}
        for number, acts in (("URGENT-CLOSED", [take, close]), ("URGENT-TAKEN", [take])):
            Page(self.notified(number)).send(**URGENT)
            work()
            follow_up = FollowUp.objects.get(assignment=survey(number))
            for act in acts:
                self.clinician.post(f"/admin/survey/followup/{follow_up.pk}/change/", act)
        Page(self.notified("URGENT-UNFINISHED")).send(**CONSENT, q4="3")
        page = Page(self.notified("URGENT-LATE"))
        self.send("URGENT-LATE", msgType="CANCEL")
        work()
        page.send(**URGENT)
        work()

    def decline_some(self):
        decline(self.notified("DECLINED-ALL"), "decline_all")
        decline(self.notified("DECLINED-SURVEY"), "decline_survey")
        by_phone = {"patno": "P-DECLINED-BY-PHONE", "choice": "decline_all", "reason": "She rang"}
        self.clinician.post("/admin/declines/", by_phone)
        self.send("DECLINED-BY-PHONE")
        work()

    def help_some(self):
        """A link that has not been used."""
        for number in ("HELPED-ANSWERED", "HELPED-OPEN"):
            self.send(number, mblNo="02-000-0000")
        work()
        Page(helped_link(self.clinician, "proxy", "HELPED-ANSWERED")).send(**ANSWERS)
        return helped_link(self.clinician, "staff", "HELPED-OPEN")

    def enrol_the_clinician(self):
        key = logins.key_on(self.clinician.get(logins.SET_UP))
        page = self.clinician.post(logins.SET_UP, {"new_code": logins.code_of(key, -1)})
        used, *unused = logins.recovery_codes_on(page)
        logged_in("clinician").post(logins.CODE, {"code": used})
        return {"authenticator_key": key, "used_recovery_code": used, "recovery_codes": unused}

    def correct_some(self):
        mistyped = self.send("CORRECTED", formCd="PAIN0I")
        self.send("DEAD", formCd="PAIN07")
        self.to_be_corrected = self.send("CORRECTION-WAITS", formCd="PAIN0L")
        work_to_the_end()
        correcting.correct(self.operator, mistyped, formCd="PAIN01")

        Page(self.notified("WRONG-PATIENT")).send(**ANSWERS)
        work()
        address = f"/admin/wrong-patient/{survey('WRONG-PATIENT').pk}/"
        shown = correcting.as_shown(self.operator.get(address).context["form"])
        right = {"patno": "P-RIGHT", "patNm": "RIGHT-PATIENT", "mblNo": next(self.phones)}
        self.operator.post(address, shown | right | {"notify": "yes", "reason": "The ward called"})
        notify()

    def refuse_some(self):
        for number in ("REFUSED-TAKEN-IN", "REFUSED-DISMISSED", "REFUSED-KEY"):
            driving.post_body(json.dumps(self.message(number)), Authorization="Bearer outdated")
        driving.post(**self.message("REFUSED-FIELD", formCd=""))
        taken_in, dismissed, *_ = RefusedRequest.objects.order_by("pk")
        self.operator.post("/admin/refused/take-in/", {"id": taken_in.pk})
        self.operator.post("/admin/refused/dismiss/", {"id": dismissed.pk, "note": "A trial"})
        notify()

    def leave_reminders_waiting(self):
        Form.objects.filter(code="QOL02").update(reminder_hours=[48])
        self.urgent_link = self.notified("URGENT-NEW")
        for number in ("REMINDED", "REMINDER-QUEUED", "REMINDER-DUE"):
            self.notified(number, formCd="QOL02")
        bring_on_the_reminder("REMINDED")
        notify()
        self.deliver()
        self.send("ON-ITS-WAY")
        notify()
        self.simulator.faults["alimtalk"] = Fault("lose-answer", times=1)
        self.send("IN-DOUBT")
        notify()
        self.send("NOTICE-QUEUED")
        work("registration")
        bring_on_the_reminder("REMINDER-QUEUED")
        scheduling.queue_due_notices()
        bring_on_the_reminder("REMINDER-DUE")

    def leave_messages_waiting(self):
        faults = self.simulator.faults
        faults["lookups"] = Fault("fail", status=400, body="Try later", only="SV2")
        self.send("FAILED", srvyNo="SV2")
        self.send("FAILED", msgType="CANCEL", msgId="M-HELD")
        self.send("NOTICE-DUE")
        work("registration")
        ledger.claim("results")  # and its worker dies
        Page(self.urgent_link).send(**URGENT)  # its alert and its result wait
        counting.catch_up()
        sweep()

        self.send("PROCESSING")
        ledger.claim("registration")
        correcting.correct(self.operator, self.to_be_corrected, formCd="PAIN01")
        self.send("UNREADABLE-TIME", sendDtm="03/01/2099 09:00")
        self.send("KOREAN-TIME", sendDtm="2099-03-01 오후 2:30:00")
        self.send("NEVER-WAITS", sendDtm="9999-12-31", srvyNo="FORTNIGHT")
        body = json.dumps(self.message("RECEIVED", patNm="박똠뷁"), ensure_ascii=False)
        driving.post_body(body.encode("cp949"), "application/json; charset=EUC-KR")

        configure(ALERT_URLS=[pager_url(self.simulator.url)])
        alerts.watch()
        self.operator.post("/admin/pause/results/", {"pause": ""})


def logged_in(name):
    client = Client()
    client.post("/admin/login/", {"username": name, "password": PASSWORD})
    return client


def survey(number):
    return Assignment.objects.get(subject=keys.subject(number))


def bring_on_the_reminder(number):
    notices = Notice.objects.filter(assignment=survey(number))
    age(notices, "queued_at", "accepted_at", "ended_at", "remind_at", hours=49)
