import re

import pytest

from inbox.phrases import Phrase, phrase
from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.intake.message import bad_field
from legacy_adapter.intake.mllp.acks import acks_for
from legacy_adapter.profile.fields import MISSING
from legacy_adapter.profile.paths import Parcel
from legacy_adapter.refusal import Refusal
from testbed.mllp import fields, order
from tests.support.profiles import example

pytestmark = pytest.mark.usefixtures("hl7")

GOOD, BAD = order("M1", "S-1"), order("M1", "")


def acks(message, refusal=None):
    arrival = Arrival(Parcel(message), is_admitted=True, refusal=refusal)
    return acks_for(receiving.read(profile.current().routes_at(""), arrival))


def asking(message, accept, application="", charset=""):
    return message.replace(b"|2.5.1", f"|2.5.1|||{accept}|{application}||{charset}".encode())


@pytest.mark.parametrize(
    ("accept", "application", "on_success", "on_failure"),
    [
        ("", "", "AA", "AE"),
        ("AL", "NE", "CA", "CE"),
        ("al", "", "CA", "CE"),
        ("AL", "AL", "CA AA", "CE"),
        ("AL", "ER", "CA", "CE"),
        ("ER", "SU", "AA", "CE"),
        ("SU", "NE", "CA", ""),
        ("SU", "ER", "CA", "AE"),
        ("NE", "AL", "AA", "AE"),
        ("NE", "ER", "", "AE"),
        ("NE", "NE", "", ""),
        ("", "AL", "AA", "AE"),
        ("", "NE", "CA", "CE"),
        ("KOR", "", "AA", "AE"),
    ],
)
def test_a_message_gets_the_acks_that_it_asks_for(accept, application, on_success, on_failure):
    for message, expected in ((GOOD, on_success), (BAD, on_failure)):
        assert [ack.code for ack in acks(asking(message, accept, application))] == expected.split()


@pytest.mark.parametrize(
    ("message", "refusal", "codes", "condition"),
    [
        (BAD, None, ["AE", "CE"], "101"),
        (order("M1"), None, ["AE", "CE"], "100"),
        (order("M1", "S-1", action="XO"), None, ["AE", "CE"], "102"),
        (GOOD, Refusal("unavailable", "Later."), ["AR", "CE"], "207"),
        (order("", "S-1"), None, ["AR", "CR"], "101"),
        (GOOD.replace(b"ORM^O01", b""), None, ["AR", "CR"], "101"),
        (GOOD + GOOD, None, ["AR", "CR"], "100"),
        (b"FHS|^~\\&\rBHS|^~\\&\r" + GOOD + b"BTS|1\rFTS|1", None, ["AR", "CR"], "100"),
    ],
    ids=["blank", "no order", "code", "outage", "no id", "no type", "two", "batch"],
)
def test_each_fault_has_its_code_in_both_modes(message, refusal, codes, condition):
    answers = [*acks(message, refusal), *acks(asking(message, "AL"), refusal)]
    assert [ack.code for ack in answers] == codes
    assert fields(answers[0].body, "ERR")[0][3].startswith(f"{condition}^")


def test_another_type_is_acknowledged():
    [ack] = acks(order("M1").replace(b"ORM^O01", b"ADT^A08"))
    assert (ack.code, fields(ack.body, "MSH")[0][9]) == ("AA", "ACK^A08^ACK")


def test_the_header_is_the_senders_turned_round():
    [msh] = fields(acks(GOOD)[0].body, "MSH")
    assert msh[2:7] + msh[11:] == ["^~\\&", "SURVEY", "HQ", "EMR", "WARD", "P", "2.5.1"]
    assert re.fullmatch(r"\d{14}\+0900", msh[7])
    assert re.fullmatch(r"\w{20}", msh[10])


def test_an_application_ack_asks_for_no_ack_of_its_own():
    _, application = acks(asking(GOOD, "AL", "AL"))
    assert fields(application.body, "MSH")[0][15:] == ["NE", "NE"]


def test_it_has_the_senders_delimiters_and_escapes_them():
    theirs = BAD.translate(bytes.maketrans(b"|^~\\&", b"!*,?%"))
    [ack] = acks(theirs)
    assert ack.body.startswith(b"MSH!*,?%!SURVEY!")
    assert b"!ORC-2.1 is required?R? and is" in ack.body


def test_before_version_2_5_the_reason_is_in_err_1():
    [ack] = acks(BAD.replace(b"2.5.1", b"2.3"))
    assert fields(ack.body, "MSH")[0][9] == "ACK^O01"
    assert fields(ack.body, "ERR") == [
        ["ERR", "^^^101&ORC-2.1 is required, and is missing or blank.&HL70357"]
    ]


def test_a_long_reason_is_whole_in_err_8():
    [ack] = acks(GOOD, Refusal("bad_field", "x" * 100))
    assert (fields(ack.body, "MSA")[0][3], fields(ack.body, "ERR")[0][8]) == ("x" * 80, "x" * 100)


@pytest.mark.parametrize(
    ("name", "codec", "facility"),
    [("KS X 1001", "euc-kr", "병원"), ("8859/1", "latin-1", "Hôpital"), ("BIG-5", "big5", "醫院")],
)
def test_it_is_in_the_senders_charset(name, codec, facility):
    text = asking(GOOD, "", "", name).decode().replace("WARD", facility).replace("홍^길동", "A")
    [ack] = acks(text.encode(codec))
    [msh] = fields(ack.body, "MSH", codec)
    assert (ack.code, msh[6], msh[18]) == ("AA", facility, name)


def test_a_blank_msh_18_means_the_routes_charset(use_profile):
    korean = GOOD.decode().replace("WARD", "병원").encode("euc-kr")
    assert [(ack.code, "병원".encode("euc-kr") in ack.body) for ack in acks(korean)] == [
        ("AE", True)
    ]
    use_profile(example("hl7").replace("[intake]", '[intake]\ncharset = "EUC-KR"'))
    assert [ack.code for ack in acks(korean)] == ["AA"]


def test_a_profile_can_overrule_a_wrong_msh_18(use_profile):
    use_profile(
        example("hl7").replace("[intake]", '[intake]\ncharset = "EUC-KR"\nalways_charset = true')
    )
    [ack] = acks(asking(GOOD, "", "", "KOREAN").decode().replace("WARD", "병원").encode("euc-kr"))
    assert (ack.code, fields(ack.body, "MSH", "euc-kr")[0][6]) == ("AA", "병원")


@pytest.mark.parametrize(
    ("message", "control_id", "reason"),
    [
        (asking(GOOD, "", "", "CNS 11643-1992"), "M1", "The charset 'CNS 11643-1992' is unknown."),
        (GOOD.replace(b"2.5.1", b"3.0"), "M1", "MSH-12 names no version 2 of HL7."),
        (b"MSH|^~\\&|EMR", "", "MSH-9, the message's type, is blank."),
        (b"MSH", "", "MSH-1 and MSH-2 must be five or six different delimiters."),
        (b"<order/>", "", "The message does not begin with an MSH segment."),
        (b"", "", "The message does not begin with an MSH segment."),
    ],
)
def test_an_unreadable_header_is_rejected_with_its_reason(message, control_id, reason):
    [ack] = acks(message)
    assert fields(ack.body, "MSA") == [["MSA", "AR", control_id, reason]]


@pytest.mark.parametrize(
    ("refusal", "condition"),
    [
        (
            Refusal(
                "bad_field", phrase("{path} holds no {format}.", path="is required", format="")
            ),
            "102",
        ),
        (bad_field("patno", Phrase.of("other words", MISSING.recipe)), "101"),
        (bad_field("patno", "is required, and is missing or blank"), "102"),
    ],
)
def test_a_missing_field_is_known_by_its_code_and_not_by_its_words(refusal, condition):
    [ack] = acks(GOOD, refusal)
    assert fields(ack.body, "ERR")[0][3].startswith(f"{condition}^")


def test_a_missing_field_in_one_of_several_orders_has_its_condition():
    [ack] = acks(order("M1", "S-1", ""))
    assert fields(ack.body, "ERR")[0][3].startswith("101^")
