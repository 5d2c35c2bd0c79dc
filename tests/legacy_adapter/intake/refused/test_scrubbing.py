import base64
import json
from urllib.parse import quote

import pytest
from django.test import Client

from legacy_adapter.intake.refused.scrubbing import MARK, Scrubber
from legacy_adapter.models import Gap
from legacy_adapter.profile.paths import Parcel
from testbed.stack import INTAKE, KEY
from tests.legacy_adapter.intake.refused.samples import DATASETS, dataset, kept, kept_file, post_to
from tests.support.profiles import example

ODD_KEY = 'se/cr+et&"<key>=='


@pytest.mark.parametrize(
    "spelling",
    [
        ODD_KEY.encode(),
        quote(ODD_KEY, safe="").encode(),
        quote(quote(ODD_KEY)).lower().encode(),
        json.dumps(ODD_KEY)[1:-1].replace("/", r"\/").replace("=", r"\u003D").encode(),
        b"se/cr&#43;et&amp;&quot;&lt;key&#x3E;==",
    ],
)
def test_a_key_of_ours_is_left_out_however_its_signs_are_escaped(configure, spelling):
    configure(INTAKE_API_KEYS=["another-key", ODD_KEY])
    scrubber = Scrubber([], Parcel(b"before " + spelling + b" after"))
    assert scrubber.clean_body() == f"before {MARK} after".encode()
    assert scrubber.holds_our_key()


def test_a_key_of_ours_is_left_out_wherever_it_stands(db):
    post_to(f"/api/{KEY}?k={KEY}", KEY, content_type=f"a/b; charset={KEY}", **{KEY: "a name"})
    assert KEY not in f"{kept().head}{kept().body}".lower()


def test_the_cause_does_not_repeat_the_key(db):
    post_to(INTAKE, "{}", content_type=f"text/json; charset={KEY}", Authorization=f"Bearer {KEY}")
    assert kept().detail == f"The charset '{MARK}' is unknown."


def test_a_wrong_key_in_a_header_is_left_out_of_the_body_too(db):
    post_to(INTAKE, "last-years-key", Authorization="Bearer last-years-key")
    assert (b"last-years" in kept_file(), kept().is_proven) == (False, False)


def test_basic_credentials_are_not_kept_yet_prove_the_sender(db, use_profile):
    use_profile(example("form"))
    credentials = base64.b64encode(f"his:{KEY}".encode()).decode()
    post_to("/survey/recv.jsp", "seq=1", Authorization=f"Basic {credentials}")
    assert (credentials.encode() in kept_file(), kept().is_proven) == (False, True)


@pytest.mark.parametrize("key", [KEY, "a wrong &amp; old key", "틀린키", "12"])
def test_whatever_stands_in_the_keys_field_is_left_out_and_nothing_else(datasets, key):
    post_to(DATASETS, dataset(key, "00012345", job="?"), key="")
    assert kept().body == dataset(MARK, "00012345", job="?")


def test_a_wrong_key_in_the_query_is_left_out(db, use_profile):
    use_profile(example("form").replace('{ basic = "his" }', '{ field = "query(k)" }'))
    Client().post("/survey/recv.jsp?k=wrong+key&a=1", "seq=1", "text/plain")
    assert kept().head["query"] == f"k={MARK}&a=1"


def test_a_body_is_not_kept_if_its_wrong_key_cannot_be_taken_out(datasets):
    post_to(DATASETS, dataset("wrong&#45;key", "1"), key="")
    assert (kept().gap, kept().body) == (Gap.WITHHELD, b"")


def test_a_body_is_not_kept_if_it_is_too_broken_to_say_where_its_key_is(datasets):
    post_to(DATASETS, dataset("wrong-key", "1")[:-3], key="")
    assert (kept().gap, kept().body, kept().is_proven) == (Gap.WITHHELD, b"", False)


def test_a_broken_body_with_the_right_key_is_the_hospitals(datasets):
    post_to(DATASETS, dataset(KEY, "1")[:-3], key="")
    assert (kept().body, kept().is_proven) == (dataset(MARK, "1")[:-3], True)


def test_a_body_in_utf_16_with_a_key_in_its_field_is_not_kept_yet_proves_the_sender(datasets):
    body = dataset(KEY, "1", job="?").decode("euc-kr").encode("utf-16")
    post_to(DATASETS, body, key="")
    assert (kept().gap, kept().body, kept().is_proven) == (Gap.WITHHELD, b"", True)
