"""A feed that is no survey, and whose messages fail on demand."""

from inbox import ledger
from inbox.topics import Envelope


class ToyFeed:
    def __init__(self):
        self.errors = {}  # by payload
        self.applied = []
        self.died = []

    def add(self, subject, payload):
        return ledger.add(Envelope("toy", subject, payload.encode(), {"name": payload}))

    def handle(self, envelope):
        payload = envelope.payload.decode()
        if payload in self.errors:
            raise self.errors[payload]
        return lambda: self.applied.append(payload)

    def on_dead(self, envelope, reason):
        self.died.append((envelope.reference["name"], reason))
