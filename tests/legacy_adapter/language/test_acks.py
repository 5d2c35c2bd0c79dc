"""The language of an ACK."""

import pytest

from testbed.mllp import fields, order
from tests.legacy_adapter.intake.mllp.test_acks import acks, asking
from tests.support.profiles import example

BAD = order("M1", "").decode()
KOREAN = "ORC-2.1: 필수 항목인데 없거나 비어 있습니다."


@pytest.fixture(autouse=True)
def _hospital(in_korean, use_profile):
    use_profile(example("hl7"))


@pytest.mark.parametrize(
    ("name", "codec"), [("", "utf-8"), ("UNICODE UTF-8", "utf-8"), ("KS X 1001", "euc-kr")]
)
def test_the_text_is_korean_in_the_senders_charset_and_the_codes_stay(name, codec):
    [ack] = acks(asking(BAD.encode(codec), "", "", name))
    [msa], [err] = fields(ack.body, "MSA", codec), fields(ack.body, "ERR", codec)
    assert (msa[1], msa[3], err[8]) == ("AE", KOREAN, KOREAN)
    assert (err[3], err[5]) == ("101^Required field missing^HL70357", "bad_field")


@pytest.mark.parametrize("name", ["ASCII", "8859/1", "ISO IR87"])
def test_a_sender_whose_charset_has_no_hangul_gets_english(name):
    [ack] = acks(asking(BAD.replace("홍^길동", "A").encode(), "", "", name))
    assert fields(ack.body, "MSA", "ascii")[0][3] == "ORC-2.1 is required, and is missing or blank."


def test_a_sender_whose_message_cannot_be_decoded_gets_english():
    [ack] = acks(BAD.encode("euc-kr"))
    assert fields(ack.body, "MSA", "ascii")[0][3].startswith("The body is not valid utf-8")


def test_a_delimiter_in_the_text_is_escaped():
    [ack] = acks(BAD.replace("^", ":").encode())
    assert fields(ack.body, "MSA")[0][3] == KOREAN.replace(":", "\\S\\")


def test_a_long_text_is_cut_between_letters(use_profile):
    use_profile(example("hl7").replace("PID-3 of type MR", "등록번호" * 19))
    [ack] = acks(order("M1", "S-1", patient=""))
    assert fields(ack.body, "MSA")[0][3] == f"{'등록번호' * 19}: 필수"
