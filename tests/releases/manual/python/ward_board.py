# ward_board.py, with "ward_board.WardBoard" in INSTALLED_APPS
import os

from django.apps import AppConfig


class WardBoard(AppConfig):
    name = "ward_board"

    def ready(self):
        from inbox import topics
        from inbox.models import Box
        from inbox.outbound import http
        from inbox.outbound.service import Service

        board = Service("board", "The ward's board")

        def handle(envelope):
            def post():
                note = {"ward": envelope.subject, "text": envelope.payload.decode()}
                reply = http.exchange("POST", os.environ["BOARD_URL"], {}, json=note)
                reply.require_success("The board refused the note")

            board.call("post", envelope.subject, post)

        def describe(reference):
            return f"Note from {reference['from']}"

        topics.register(topics.Topic("board", "Notes to wards", Box.OUTBOX, handle, describe))


def write(ward, text, sender):
    from inbox import ledger
    from inbox.topics import Envelope

    return ledger.add(Envelope("board", ward, text.encode(), reference={"from": sender}))
