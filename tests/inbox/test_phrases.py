import json
from types import SimpleNamespace

import pytest
from django.utils import translation

from inbox.errors import Failure, storable
from inbox.phrases import (
    coded,
    counted,
    for_hospital,
    joined,
    phrase,
    phrase_in,
    recipes_of,
    restored,
    worded,
)

AWAY = coded("service_away", "{service}: away")


@pytest.fixture
def korean():
    with translation.override("ko"):
        yield


def through_the_database(text):
    row = SimpleNamespace(
        cause="".join(text), phrases=json.loads(json.dumps(recipes_of(cause=text)))
    )
    return phrase_in(row, "cause")


def test_a_phrase_is_its_english_in_any_language(korean):
    assert AWAY(service=phrase("Technical alerts")) == "Technical alerts: away"


def test_a_cause_is_kept_as_its_code_and_values():
    assert recipes_of(cause=AWAY(service="HIS")) == {
        "cause": {"code": "service_away", "values": {"service": "HIS"}}
    }


def test_a_stored_phrase_is_worded_with_the_phrases_in_it(korean):
    cause = joined(" / ", [AWAY(service=phrase("Technical alerts")), "", phrase("{n} s", n=3)])
    assert worded(through_the_database(cause)) == "시스템 알림: 장애 / 3초"


@pytest.mark.parametrize(("count", "english"), [(0, "0 values"), (1, "1 value"), (2, "2 values")])
def test_english_has_real_plurals(count, english):
    values = counted("{count} value", "{count} values", count)
    assert values == worded(through_the_database(values)) == english


def test_a_value_is_never_translated_or_filled_in(korean):
    assert worded(AWAY(service="Dashboard {service} %s")) == "Dashboard {service} %s: 장애"


def test_a_stored_phrase_is_worded_by_its_code_whatever_its_english_was(korean):
    row = SimpleNamespace(cause="HIS has gone", phrases=recipes_of(cause=AWAY(service="HIS")))
    assert worded(phrase_in(row, "cause")) == "HIS: 장애"


def test_a_wiped_text_is_not_worded_from_its_recipe():
    row = SimpleNamespace(note=None, phrases=recipes_of(note=AWAY(service="HIS")))
    assert worded(phrase_in(row, "note")) == ""


def test_a_fixed_sentence_needs_no_recipe(korean):
    assert worded("The database is away") == "데이터베이스 장애"
    assert worded(AWAY(service=restored("Technical alerts"))) == "시스템 알림: 장애"


def test_a_code_that_no_app_knows_leaves_the_english(korean):
    assert worded(restored("Ward 7 is shut", {"code": "shut", "values": {}})) == ("Ward 7 is shut")


def test_a_code_cannot_mean_two_things():
    with pytest.raises(ValueError, match="service_away is taken"):
        coded("service_away", "Something else")


def test_an_error_hands_on_its_phrase(korean):
    assert worded(str(ValueError(phrase("{n} s", n=3)))) == "3초"


@pytest.mark.parametrize("value", ["a\0b", "\ud800", "x" * 600])
def test_a_cause_that_had_to_be_mended_keeps_no_recipe_with_the_raw_value(value):
    assert recipes_of(cause=Failure(AWAY(service=value)).cause) is None
    assert recipes_of(cause=storable(AWAY(service="HIS")))


def test_the_hospital_hears_its_own_language_and_not_the_readers(korean, configure):
    assert for_hospital(Failure.reason) == "A system error kept the message from being processed."
    configure(HOSPITAL_LANGUAGE="ko")
    with translation.override("en"):
        assert for_hospital(Failure.reason) == "시스템 오류로 메시지를 처리하지 못했습니다."
