"""The simulated provider against NHN's documentation, without our client."""

import pytest

from simulator import pages
from simulator.alimtalk import MISMATCHES, SECRET_KEY, Alimtalk
from simulator.sender_profile import SenderProfile

LINK = "https://survey.example/s/0123456789abcdefghijkl"


@pytest.fixture
def provider():
    return Alimtalk()


def send(provider, number="01000001234", code=0, resend="LMS", **values):
    recipient = {
        "recipientNo": number,
        "templateParameter": {"name": "홍길동", "title": "Pain", "url": LINK} | values,
        "resendParameter": {"isResend": True, "resendType": resend} if resend else {},
    }
    request = {"templateCode": "SURVEY", "recipientList": [recipient]}
    answer = provider.send(SECRET_KEY, "", request, code)
    [result] = answer["message"]["sendResults"]
    return answer["header"]["resultCode"], result["resultCode"], answer["message"]["requestId"]


def test_when_every_recipient_fails_there_is_no_request_id(provider):
    assert send(provider, "01000009999") == (-1031, -4019, None)


@pytest.mark.parametrize("code", MISMATCHES)
def test_a_mismatch_succeeds_only_if_a_text_can_go(provider, code):
    assert send(provider, code=code, resend=None) == (-1031, code, None)
    assert send(provider, code=code) == (0, code, provider.messages[0]["requestId"])
    assert [each["channel"] for each in provider.on_phones()] == ["LMS"]


def test_a_new_profile_lets_a_variable_grow_by_14_characters(provider):
    provider.profile = SenderProfile(restricted=True)
    assert [send(provider, url="x" * (len("#{url}") + more))[1] for more in (14, 15)] == [0, -1028]


def test_the_daily_limit_counts_todays_messages(provider):
    provider.profile = SenderProfile(daily_limit=1)
    assert [send(provider)[1] for _ in range(2)] == [0, -1017]
    provider.messages[0]["requestDate"] = "2020-01-01 23:59"
    assert send(provider)[1] == 0


@pytest.mark.parametrize(
    "message",
    [
        {"number": "01000007777"},
        {"number": "01000008888", "resend": None},
        {"number": "01000008888", "title": "Pain 🙂"},
        {"number": "12025558888"},
        {"code": 3005, "resend": None},
    ],
)
def test_the_phone_shows_nothing_that_would_not_reach_it(provider, message):
    assert send(provider, **message)[0] == 0
    assert "No notice yet" in pages.phone(provider.on_phones())


def test_the_phone_shows_an_sms_as_it_was_cut(provider):
    send(provider, "12025558888", resend="SMS")
    page = pages.phone(provider.on_phones())
    assert "SMS to 12025558888" in page
    assert LINK[:25] in page
    assert LINK not in page


def test_the_phone_marks_korean_text_but_leaves_addresses_whole(provider):
    send(provider, title="일상생활 설문", url="https://병원.example/s/1")
    page = pages.phone(provider.on_phones())
    assert '“<span lang="ko">일상생활 설문</span>”' in page
    assert 'href="https://병원.example/s/1"' in page
