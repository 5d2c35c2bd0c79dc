import pytest


@pytest.fixture
def in_korean(configure):
    configure(HOSPITAL_LANGUAGE="ko")
