import json
from functools import partial

from benchmarks.contenders import Json, four_inserts
from inbox import intake, topics
from inbox.keys import keyring
from inbox.models import Box
from standalone import roles

# Under the product's own topic name, so that it shares an index with the rows of `at_scale`.
TOPIC = "registration"


def enqueue(message: Json) -> None:
    subject = keyring.digest("survey", message["srvyDrawupNo"])
    payload = json.dumps(message).encode()
    reference = {"number": message["srvyDrawupNo"], "kind": "SEND", "form": message["formCd"]}
    owner, sender = (keyring.digest("bench", message[name]) for name in ("patno", "msgId"))
    intake.accept(topics.Envelope(TOPIC, subject, payload, reference, owner, sender))


def work(processes: int) -> None:
    def handle(envelope: topics.Envelope) -> topics.Effect:
        return partial(four_inserts, json.loads(envelope.payload))

    topics.register(topics.Topic(TOPIC, "Benchmark", Box.INBOX, handle, str))
    roles.run_celery_worker(TOPIC, processes)
