import pytest

from inbox import retention
from inbox.keys import keyring
from legacy_adapter.models import DroppedRequests, RefusedRequest, State
from tests.legacy_adapter.intake.refused.samples import (
    kept,
    kept_file,
)
from tests.support.driving import age, command, post, post_body

pytestmark = pytest.mark.django_db


def test_retention_removes_a_settled_request_when_it_would_wipe_a_payload():
    post_body(b"{")
    RefusedRequest.objects.all().settle(State.DISMISSED)
    assert retention.purge()["refused requests removed"] == 0
    age(RefusedRequest.objects.all(), "settled_at", days=8)
    retention.purge()
    assert not RefusedRequest.objects.exists()


def test_a_request_that_waits_loses_its_content_much_later_and_goes_on_waiting():
    post_body(b"{")
    age(RefusedRequest.objects.all(), "last_at", days=89)
    assert retention.purge()["refused requests wiped"] == 0
    age(RefusedRequest.objects.all(), "last_at", days=2)
    retention.purge()
    assert (kept().body, kept().head, kept().state) == (None, None, State.WAITING)


def test_the_count_of_dropped_requests_stays_while_any_waits():
    post_body(b"{")
    DroppedRequests.objects.create(is_proven=True, count=5)
    age(DroppedRequests.objects.all(), "last_at", days=8)
    assert retention.purge()["counts of dropped requests removed"] == 0
    RefusedRequest.objects.all().settle(State.DISMISSED)
    assert retention.purge()["counts of dropped requests removed"] == 1


def test_reencrypt_reaches_refused_requests(configure, settings, request):
    request.addfinalizer(keyring.hash_key.cache_clear)
    post(formCd="")
    before, new_key = (kept_file(), kept().detail), "n" * 32
    configure(ENCRYPTION_KEYS=[new_key, *settings.ENV.ENCRYPTION_KEYS])
    keyring.hash_key.cache_clear()
    command("reencrypt")
    configure(ENCRYPTION_KEYS=[new_key])
    assert (kept_file(), kept().detail) == before
