"""Running a test in the database that a release wrote, after today's migrations."""

import subprocess

import psycopg
import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.db import connection
from django.test import Client
from dotenv import dotenv_values

from inbox.keys import keyring
from simulator.settings import simulator_settings
from standalone import programs
from tests.releases import NEVER_EXPIRING, SECRETS
from tests.support.driving import command


@pytest.fixture(scope="session")
def _migrated():
    """The releases whose database is ready."""
    return set()


@pytest.fixture
def _connected(release, _migrated, configure, django_db_setup, django_db_blocker):
    """`release` is a fixture of the test's own module."""
    configure(ENCRYPTION_KEYS=[dotenv_values(SECRETS)["ENCRYPTION_KEYS"]])
    usual = connection.settings_dict["NAME"]
    _switch_to(release.name)
    try:
        if release not in _migrated:
            _restore(release)
            with django_db_blocker.unblock():
                command("migrate")
            _migrated.add(release)
        yield
    finally:
        _switch_to(usual)


@pytest.fixture
def upgraded(_connected, db):
    """What the test changes is rolled back."""


@pytest.fixture
def upgraded_without_rollback(_connected, release, _migrated, django_db_blocker):
    """For what no transaction can hold. The next test gets a new copy."""
    _migrated.remove(release)
    with django_db_blocker.unblock():
        yield


@pytest.fixture
def outside(upgraded, release, _simulator, configure):
    """The hospital and the provider, as the release left them."""
    _simulator.reset(speed=0)
    _simulator.alimtalk.messages += release.notices_sent
    _simulator.hospital.surveys |= dict.fromkeys(["SV1", "SV2", "SV3"], NEVER_EXPIRING)
    configure(**simulator_settings(_simulator.url))
    return _simulator


@pytest.fixture
def old_operator(upgraded):
    client = Client()
    user = User.objects.get(username="operator")
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def _restore(release):
    server_url = settings.ENV.DATABASE_URL
    with psycopg.connect(server_url, autocommit=True) as server:
        server.execute(f"DROP DATABASE IF EXISTS {release.name}")
        server.execute(f"CREATE DATABASE {release.name}")
    url = f"{server_url.rpartition('/')[0]}/{release.name}"
    subprocess.run([programs.path_of("pg_restore"), f"--dbname={url}", release.backup], check=True)


def _switch_to(database):
    connection.close()
    connection.settings_dict["NAME"] = database
    keyring.hash_key.cache_clear()
    ContentType.objects.clear_cache()  # each database has ids of its own
