import pytest

from legacy_adapter.intake.refused import quota
from legacy_adapter.models import DroppedRequests, RefusedRequest, State
from testbed.stack import INTAKE
from tests.legacy_adapter.intake.refused.samples import post_to
from tests.support.driving import post_body

pytestmark = pytest.mark.django_db


@pytest.fixture
def small_allowances(monkeypatch):
    monkeypatch.setattr(
        quota, "ALLOWANCES", dict.fromkeys([True, False], quota.Allowance(3, 5000, 2000))
    )


def bodies():
    return [bytes(row.body) for row in RefusedRequest.objects.order_by("pk")]


def test_strangers_push_out_nothing_of_the_hospitals(small_allowances):
    post_body(b"ours")
    for n in range(5):
        post_to(INTAKE, f"{n}")
    assert bodies() == [b"ours", b"2", b"3", b"4"]
    assert list(DroppedRequests.objects.values_list("is_proven", "count")) == [(False, 2)]


def test_a_flood_of_one_cause_pushes_out_only_itself(small_allowances):
    post_body(b"{}")
    for n in range(5):
        post_body(f"{n}")
    assert bodies() == [b"{}", b"3", b"4"]


def test_a_flood_from_one_address_pushes_out_only_itself(small_allowances):
    post_to(INTAKE, "an old key", address="10.0.0.1")
    for n in range(5):
        post_to(INTAKE, f"{n}", address="10.0.0.2")
    assert bodies() == [b"an old key", b"3", b"4"]


def test_every_request_of_a_flood_is_kept_or_counted(monkeypatch):
    monkeypatch.setitem(quota.ALLOWANCES, True, quota.Allowance(40, 10**6, 2000))
    for n in range(45):
        post_body(f"{n}")
    assert (RefusedRequest.objects.count(), DroppedRequests.objects.get().count) == (39, 6)


def test_bytes_are_capped_too(small_allowances):
    for letter in "abc":
        post_body(letter * 1800)
    assert [body[:1] for body in bodies()] == [b"b", b"c"]


def test_settled_ones_make_room_first_and_are_no_loss(small_allowances):
    for n in range(3):
        post_body(f"{n}")
    RefusedRequest.objects.filter(pk=RefusedRequest.objects.latest("pk").pk).settle(State.DISMISSED)
    post_body(b"3")
    assert (bodies(), DroppedRequests.objects.count()) == ([b"0", b"1", b"3"], 0)
