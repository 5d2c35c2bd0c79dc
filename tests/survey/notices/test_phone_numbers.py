import pytest

from survey.models import Notice, Recipient
from survey.notices.phone_numbers import mobile_number
from tests.support.driving import codes, notify, send, work


@pytest.mark.parametrize(
    "text",
    ["010-2345-678", "010-234-5678", "0102345678", "102345678", "+82 10 2345 678", "011-2345-678"],
)
def test_a_number_that_lacks_a_digit_is_unusable(text):
    assert mobile_number(text) is None


@pytest.mark.parametrize(
    ("text", "e164"),
    [
        ("010-2345-6789", "+821023456789"),
        ("1023456789", "+821023456789"),
        ("011-234-5678", "+82112345678"),
        ("+44 7400 123 456", "+447400123456"),
    ],
)
def test_a_whole_number_is_usable(text, e164):
    assert mobile_number(text) == e164


def test_the_hospital_is_told_that_no_notice_went_to_a_short_number(simulator):
    send(mblNo="010-2345-678")
    notify()
    assert codes(simulator.hospital) == ["NOTICE_SKIPPED"]


def test_a_short_number_that_is_stored_already_is_not_offered_to_the_provider(simulator):
    send()
    work()
    Recipient.objects.update(phone="+82102345678")
    notify()
    assert not simulator.alimtalk.messages
    assert codes(simulator.hospital)[-1] == "NOTICE_FAILED"
    assert Notice.objects.get().note == "The mobile number is unusable."
