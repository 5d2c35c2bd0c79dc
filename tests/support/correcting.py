"""Driving the screens that correct a message or a survey's patient."""

import re
from html import unescape
from urllib.parse import urlsplit

from django.test import Client

from inbox.models import Message
from simulator.patients import send_answers
from survey.models import Assignment, hashes
from tests.support.driving import send, work_to_the_end

RIGHT = {"patno": "00067890", "patNm": "김영희", "mblNo": "010-0000-5678"}


def as_shown(*forms):
    return {field.html_name: field.value() or "" for form in forms for field in form}


def correction(page, agreeing=(), **fields):
    """What "Correct and resubmit" posts, with these fields typed over and these boxes ticked."""
    return (
        as_shown(page.context["dispatch"], page.context["agreement"])
        | {f"dispatch-{name}": value for name, value in fields.items()}
        | dict.fromkeys(agreeing, "on")
        | {"reason": "The ward called"}
    )


def correct(client, message_id, agreeing=(), **fields):
    address = f"/admin/correct/{message_id}/"
    return client.post(address, correction(client.get(address), agreeing, **fields), follow=True)


def wrong_patient_form(client, **fields):
    """The address and the data of "Wrong patient", for the survey as it stands now."""
    address = f"/admin/wrong-patient/{Assignment.objects.get(subject=hashes.subject('S-1')).pk}/"
    shown = as_shown(client.get(address).context["form"])
    return address, shown | RIGHT | {"notify": "yes", "reason": "The ward called"} | fields


def put_right(client, **fields):
    return client.post(*wrong_patient_form(client, **fields), follow=True)


def said(landing):
    return " ".join(map(str, landing.context["messages"]))


def link_to(words, page):
    return unescape(re.search(rf'href="([^"]+)">{words}', page.text)[1])


def link_of(notice):
    return urlsplit(notice["url"]).path


def answer(notice):
    return send_answers(Client(), link_of(notice), {"q0": "1"})


def another_window(client):
    """A client is not for two threads."""
    window = Client()
    window.cookies["sessionid"] = client.session.session_key
    return window


def current():
    return Assignment.objects.get(subject=hashes.subject("S-1"))


def patient_of(survey):
    return survey.recipient.account.patient_number


def died(**fields):
    message = send(**fields)
    work_to_the_end()
    return message


def corrections():
    return list(Message.objects.exclude(corrects=None).order_by("id"))
