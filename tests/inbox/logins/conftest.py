from datetime import timedelta

import pytest
from django.utils import timezone

from tests.support.logins import Nurse


@pytest.fixture
def wait(monkeypatch):
    """Time stands still but for this, so that no code runs out in the middle of a test."""
    moments = [timezone.now()]
    monkeypatch.setattr(timezone, "now", lambda: moments[-1])
    return lambda **how_long: moments.append(moments[-1] + timedelta(**how_long))


@pytest.fixture
def newcomer(db, wait):
    return Nurse()


@pytest.fixture
def nurse(newcomer):
    return newcomer.enrol()
