import pytest
from django.utils import timezone

from legacy_adapter import profile
from legacy_adapter.intake import parsing
from legacy_adapter.profile.paths import Parcel, View
from tests.legacy_adapter.bodies import CLEAN, with_member

NOW = timezone.now()


def read(body):
    route = profile.current().built_in_route
    [found] = parsing.messages_in(route, View(route, Parcel(body)))
    return found.message


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("srvyDrawupNo", "SRVY_DRAWUP_NO").replace("formCd", "form_cd").encode(),
        CLEAN.replace("PAIN01", "  PAIN01\\t").encode(),
        with_member('"srvyNo": null, "msgType": " send ", "SEND_YN": "y", "sendDtm": " "'),
        with_member('"PATNO": "00012345"'),
        with_member('"memo": "two\nlines", "big": ' + "9" * 5000),
        with_member('"deep": ' + "[" * 31 + "]" * 31),
    ],
)
def test_every_spelling_means_what_the_clean_one_does(body):
    assert read(body).as_dispatch(NOW, NOW) == read(CLEAN.encode()).as_dispatch(NOW, NOW)
    assert (read(body).kind, read(body).survey_code) == ("SEND", "PAIN01")


@pytest.mark.parametrize("number", ["20270105000008", "20270105000008.0"])
def test_a_whole_number_is_an_identifier(number):
    body = CLEAN.replace('"S-1"', number).encode()
    assert read(body).survey_number == "20270105000008"
