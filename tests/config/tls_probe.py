"""Prints which of the services named in its arguments a process with our settings will talk to."""

import os
import sys
from contextlib import suppress

import apprise
import django
from django.conf import settings
from django_redis import get_redis_connection

from config.celery import app

PATIENCE = 120


def broker():
    patient = {"socket_timeout": PATIENCE, "socket_connect_timeout": PATIENCE}
    app.connection_for_write(connect_timeout=PATIENCE, transport_options=patient).connect()
    return True


def cache():
    settings.CACHES["default"]["OPTIONS"].update(
        SOCKET_TIMEOUT=PATIENCE, SOCKET_CONNECT_TIMEOUT=PATIENCE
    )
    return get_redis_connection().ping()


def hospital():
    django.setup()  # it takes seconds, and only this probe needs the apps
    from inbox.outbound import http

    return http.exchange("POST", settings.ENV.HOSPITAL_URL, {}).status == 200


def alerts():
    return apprise.Apprise(settings.ENV.ALERT_URLS).notify("A test.")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    for service in sys.argv[1:]:
        with suppress(Exception):
            if globals()[service]():
                print(service)
