"""A member of staff with an authenticator app."""

import re
from base64 import b32decode

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from django_otp.oath import hotp

from inbox.models import AuditEntry

CODE, OWN, SET_UP = "/admin/login/code/", "/admin/second-factor/", "/admin/second-factor/set-up/"
SCREEN = "/admin/failures/"
KOREAN = {"Accept-Language": "ko"}


def code_of(key, steps_ahead=0):
    step = int(timezone.now().timestamp()) // 30 + steps_ahead
    return f"{hotp(b32decode(key.replace(' ', '')), step):06}"


def key_on(page):
    return re.search(r'id="key">(.*?)<', page.text)[1]


def recovery_codes_on(page):
    return re.findall(r"<li>(\w{4}-\w{4}-\w{4})</li>", page.text)


def is_let_in(client):
    return client.get(SCREEN).status_code == 200


def audited():
    return list(AuditEntry.objects.order_by("id").values_list("action", "detail"))


class Nurse:
    def __init__(self, name="nurse"):
        self.user = User.objects.create_superuser(name, password="right")
        self.client = self.after_password()

    def after_password(self, client=None):
        client = client or Client()
        client.post("/admin/login/", {"username": self.user.username, "password": "right"})
        return client

    def enrol(self):
        self.key = key_on(self.client.get(SET_UP))
        page = self.client.post(SET_UP, {"new_code": code_of(self.key, -1)})
        self.recovery_codes = recovery_codes_on(page)
        return self

    def code(self, steps_ahead=0):
        return code_of(self.key, steps_ahead)

    def after_code(self, code):
        client = self.after_password()
        client.post(CODE, {"code": code})
        return client
