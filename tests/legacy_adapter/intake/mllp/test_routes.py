"""A hospital unlike the example's: appointments and mixed orders on one line."""

import pytest

from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.receiving import Arrival
from legacy_adapter.profile.paths import Parcel

PROFILE = """
[[intake]]
format = "hl7"
only = { "MSH-9.1" = "SIU", "MSH-9.2" = ["S12", "S15"] }
ignore = { "MSH-11" = ["T", "D"] }
[intake.fields]
srvyDrawupNo = "SCH-1"
patno = "PID-3"
formCd = "AIS-3"
sendDtm = "TQ1-7"
patNm = { from = ["PID-5.2", "PID-5.1"], join = " " }
msgType = { from = "MSH-9.2", codes = { S12 = "SEND", S15 = "CANCEL" } }

[[intake]]
format = "hl7"
only = { "MSH-9.1" = "OMG" }
dispatches = "OBR"
[intake.fields]
srvyDrawupNo = "OBR-2"
patno = "PID-3"
formCd = "OBR-4"
msgType = { from = ["ORC-1", "OBR-4.3"], join = " ", codes = { "NW PRO" = "SEND", "*" = "IGNORE" } }

[lookups]
grpCd = "ONC"
validDays = 7
"""
APPOINTMENT = ["SCH|A-1", "TQ1|||||||202703011015+0100", "PID|||7||Roe^Ann", "AIS|||PAIN01"]


@pytest.fixture
def read(use_profile):
    use_profile(PROFILE)

    def read(kind, *segments, processing="P"):
        text = "\r".join([f"MSH|^~\\&|||||||{kind}|1|{processing}|2.4", *segments])
        arrival = Arrival(Parcel(text.encode()), is_admitted=True)
        reception = receiving.read(profile.current().routes_at(""), arrival)
        assert reception.refusal is None
        return [found.message.reading for found in reception.found]

    return read


def test_a_whole_message_is_one_dispatch(read):
    assert read("SIU^S15", *APPOINTMENT) == [
        {
            "srvyDrawupNo": "A-1",
            "patno": "7",
            "formCd": "PAIN01",
            "sendDtm": "202703011015+0100",
            "patNm": "Ann Roe",
            "msgType": "CANCEL",
        }
    ]


def test_a_training_message_is_ignored(read):
    assert read("SIU^S12", *APPOINTMENT, processing="T") == []


def test_orders_that_are_no_surveys_are_ignored(read):
    orders = ["ORC|NW", "OBR||L-1||CBC^^LAB", "ORC|NW", "OBR||S-1||PAIN01^^PRO"]
    assert [each["srvyDrawupNo"] for each in read("OMG^O19", "PID|||7", *orders)] == ["S-1"]
