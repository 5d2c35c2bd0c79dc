# sms_gateway.py, with NOTICE_PROVIDER=sms_gateway.SmsGateway
import os

from pydantic import BaseModel, TypeAdapter

from inbox.outbound import http
from survey.notices.provider import BadNumber, Delivery, Provider


class Sms(BaseModel):
    id: str
    state: str


class SmsGateway(Provider):
    def faults(self):
        if not os.environ.get("SMS_URL"):
            yield "SMS_URL", "it must be the gateway's address"

    def send(self, notice):
        sms = {"ref": notice.id, "to": notice.phone, "text": f"{notice.title} {notice.url}"}
        reply = http.exchange("POST", os.environ["SMS_URL"], {}, json=sms)
        if reply.status == 422:
            raise BadNumber("The gateway does not know the number")
        reply.require_success("The gateway refused the notice")
        return reply.read(TypeAdapter(Sms)).id  # the receipt

    def find(self, notice_id, since):
        return next((sms.id for sms in self._search(ref=notice_id)), None)

    def delivery(self, receipt):
        states = [sms.state for sms in self._search(id=receipt)]
        if states == ["delivered"]:
            return Delivery(arrived=True, note="Delivered by SMS.")
        if states == ["failed"]:
            return Delivery(arrived=False, note="The SMS did not arrive.")
        return None  # still on its way

    def _search(self, **params):
        reply = http.exchange("GET", os.environ["SMS_URL"], {}, params=params)
        reply.require_success("The gateway refused the search")
        return reply.read(TypeAdapter(list[Sms]))
