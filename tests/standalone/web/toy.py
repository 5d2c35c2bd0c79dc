"""The real web server around an application that tells what happens to it."""

import json
import os
import resource
import signal
import threading
import time

import django

seen = {"made": 0, "closed": 0, "waiting": 0}
CHUNK = b"x" * 2**16


def application(environ, start_response):
    start_response("200 OK", [])
    match environ["PATH_INFO"].strip("/").split("/"):
        case [*_, "stream", count]:
            return stream(int(count))
        case ["fail"]:
            raise ValueError(environ["QUERY_STRING"])
        case ["wait"]:
            seen["waiting"] += 1
            released.wait()
    texts = {name: value for name, value in environ.items() if isinstance(value, str)}
    return [json.dumps(texts | seen | {"size": len(environ["wsgi.input"].read())}).encode()]


def stream(count):
    try:
        for _ in range(count):
            seen["made"] += 1
            yield CHUNK
    finally:
        seen["closed"] += 1


def slowly(make):
    """As on a busy machine, where a process may stand still at any step of its start."""

    def make_late(*arguments):
        time.sleep(0.5)
        return make(*arguments)

    return make_late


if __name__ == "__main__":
    django.setup()
    from standalone.web import server

    if "STARTS_SLOWLY" in os.environ:
        server.RelayedFront = slowly(server.RelayedFront)
    released = threading.Event()
    signal.signal(signal.SIGUSR1, lambda *_: released.set())
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    server.serve(application)
