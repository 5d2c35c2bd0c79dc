"""A patient on a plan, and the weeks that pass."""

from datetime import timedelta
from urllib.parse import urlsplit

import lxml.html
from django.test import Client
from django.utils import timezone

from inbox.access import audit
from survey.models import Assignment as Survey
from survey.models import Enrolment, GuestAccount, Notice, Plan, Response, Review, Schedule, Task
from survey.plans import editing, files, upkeep
from tests.support.driving import AUTHORIZED, age, notify, send
from tests.support.patient import Page, ask
from tests.support.questionnaires import item, limits

HEADINGS = "planCd,timepoint,formCd,after,validDays,every,until"
KNEE = ("before,PAIN01,-2d,2", "6w,PAIN01,6w,7", "12w,PAIN01,12w,7")
WEEKLY = ("week,PAIN01,0d,,1w,52w",)
PAIN = item("pain", "integer", extension=limits(minValue=0, maxValue=10))
WORDS = item("words", "text")


def table(*rows, code="KNEE"):
    lines = [f"{code},{row}" for row in rows]
    return "\n".join([HEADINGS, *lines, ""]).encode()


def make_plan(*rows, code="KNEE"):
    """Save the plan, and return the report."""
    [proposal], _ = files.read(table(*rows, code=code))
    return " ".join(editing.save(proposal, audit.shell_user())[0])


def ask_about_pain(**marks):
    return ask(PAIN, WORDS, **marks)


def in_days(days):
    return (timezone.localtime() + timedelta(days=days)).isoformat()


def enrol(days_to_event=1, **fields):
    message = send(**{"formCd": "KNEE", "eventDtm": in_days(days_to_event)} | fields)
    run_chores()
    return message


def run_chores():
    upkeep.keep_up()
    notify()


def let_pass(days, with_chores=True):
    """Move all that is stored into the past."""
    for enrolment in Enrolment.objects.exclude(event=None):
        enrolment.event = (enrolment.event_at - timedelta(days=days)).isoformat()
        enrolment.save()
    for model, columns in {
        Plan: ["revised_at"],
        Enrolment: ["update_at", "excused_until"],
        Survey: ["due_at", "registered_at"],
        Task: ["expires_at", "closed_at"],
        Schedule: ["opens_at", "due_at"],
        Notice: ["expires_at", "queued_at", "accepted_at", "tried_at"],
        Response: ["submitted_at"],
        Review: ["missed_at", "opened_at"],
    }.items():
        age(model.objects.all(), *columns, days=days)
    if with_chores:
        run_chores()


def status(number="S-1"):
    return Client().get(f"/api/legacy/surveys/{number}", headers=AUTHORIZED).json()


def states(number="S-1"):
    return {each["timepoint"]: each["state"] for each in status(number)["timepoints"]}


def notified(simulator):
    """The time point of each notice that reached the provider, in order."""
    names = {str(each.pk): each.assignment.timepoint for each in Notice.objects.all()}
    return [names[each["recipientGroupingKey"]] for each in simulator.alimtalk.messages]


def link_of(simulator, place=-1):
    return urlsplit(simulator.alimtalk.messages[place]["url"]).path


def answer(simulator, pain, words="", **fields):
    """Answer the newest notice. The second Send passes over the question about blanks."""
    page = Page(link_of(simulator)).send(q0=str(pain), q1=words, **fields)
    page = page.send() if page.root.xpath("//*[@name='q0']") else page
    notify()
    return page


def answer_weekly(simulator, *pains):
    """Answer a week's survey with each number, and let the next week's come."""
    for pain in pains:
        answer(simulator, pain)
        let_pass(7)


def record_address():
    return f"/admin/patients/{GuestAccount.objects.earliest('pk').pk}/record/"


def content_of(response):
    assert response.status_code == 200
    return lxml.html.fromstring(response.text).get_element_by_id("content")


def words_in(element):
    return " ".join(element.text_content().split())
