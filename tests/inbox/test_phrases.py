import json

import pytest
from django.utils import translation

from inbox.errors import Failure, storable
from inbox.phrases import coded, counted, for_hospital, joined, kept, phrase, restored, worded

AWAY = coded("service_away", "{service}: away")


@pytest.fixture
def korean():
    with translation.override("ko"):
        yield


def through_the_database(text):
    return "".join(text), json.loads(json.dumps(kept(text)))


def test_a_phrase_is_its_english_in_any_language(korean):
    assert AWAY(service=phrase("Technical alerts")) == "Technical alerts: away"


def test_a_cause_is_kept_as_its_code_and_values():
    assert kept(AWAY(service="HIS")) == {
        "HIS: away": {"code": "service_away", "values": {"service": "HIS"}}
    }


def test_a_stored_phrase_is_worded_with_the_phrases_in_it(korean):
    cause = joined(" / ", [AWAY(service=phrase("Technical alerts")), "", phrase("{n} s", n=3)])
    assert worded(*through_the_database(cause)) == "시스템 알림: 장애 / 3초"


@pytest.mark.parametrize(("count", "english"), [(0, "0 values"), (1, "1 value"), (2, "2 values")])
def test_english_has_real_plurals(count, english):
    values = counted("{count} value", "{count} values", count)
    assert values == worded(*through_the_database(values)) == english


def test_a_value_is_never_translated_or_filled_in(korean):
    assert worded(AWAY(service="Dashboard {service} %s")) == "Dashboard {service} %s: 장애"


def test_a_recipe_does_not_word_a_text_that_an_earlier_release_wrote_over_it(korean):
    _, phrases = through_the_database(AWAY(service="HIS"))
    assert worded("Form X is not registered", phrases) == "Form X is not registered"


def test_a_fixed_sentence_needs_no_recipe(korean):
    assert worded("The database is away") == "데이터베이스 장애"
    assert worded(AWAY(service=restored("Technical alerts", None))) == "시스템 알림: 장애"


def test_a_code_that_no_app_knows_leaves_the_english(korean):
    assert worded("Ward 7 is shut", {"Ward 7 is shut": {"code": "shut", "values": {}}}) == (
        "Ward 7 is shut"
    )


def test_a_code_cannot_mean_two_things():
    with pytest.raises(ValueError, match="service_away is taken"):
        coded("service_away", "Something else")


def test_an_error_hands_on_its_phrase(korean):
    assert worded(str(ValueError(phrase("{n} s", n=3)))) == "3초"


@pytest.mark.parametrize("value", ["a\0b", "\ud800", "x" * 600])
def test_a_cause_that_had_to_be_mended_keeps_no_recipe_with_the_raw_value(value):
    assert kept(Failure(AWAY(service=value)).cause) is None
    assert kept(storable(AWAY(service="HIS")))


def test_the_hospital_hears_its_own_language_and_not_the_readers(korean, configure):
    assert for_hospital(Failure.reason) == "A system error kept the message from being processed."
    configure(HOSPITAL_LANGUAGE="ko")
    with translation.override("en"):
        assert for_hospital(Failure.reason) == "시스템 오류로 메시지를 처리하지 못했습니다."
