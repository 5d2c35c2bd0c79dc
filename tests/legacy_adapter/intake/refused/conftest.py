import pytest

from legacy_adapter.intake.refused import keeping
from tests.support.profiles import example


@pytest.fixture(autouse=True)
def _not_paused(monkeypatch):
    monkeypatch.setattr(keeping, "_paused_until", 0)


@pytest.fixture
def batches(db, use_profile):
    use_profile(example("envelope"))


@pytest.fixture
def datasets(db, use_profile):
    use_profile(example("dataset"))
