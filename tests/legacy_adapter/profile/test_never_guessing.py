"""A route never guesses whom to message, whether, or when."""

import pytest

from tests.legacy_adapter.intake.test_parsing import post
from tests.legacy_adapter.profile.samples import read, route
from tests.support.driving import send, work, work_to_the_end

JSON = 'format = "json"'
ORDER = {"no": "S", "pt": "P"}


@pytest.mark.parametrize("field", ['"sms"', "{ from = 'sms', pattern = '^([YN]?)' }"])
@pytest.mark.parametrize("given", [{}, {"sms": " "}, {"sms": None}, {"sms": "?"}])
def test_a_send_whose_mapped_sendyn_is_not_found_is_refused(field, given):
    detail, found = read(route(JSON, sendYn=field), ORDER | given)
    assert (detail[:4], found) == ("sms ", [])


def test_a_sendyn_that_is_not_found_takes_its_default():
    with_default = route(JSON, sendYn='{ from = "sms", default = "N" }')
    assert read(with_default, ORDER, "sendYn") == ("", [("N",)])


def test_a_cancel_needs_no_sendyn():
    with_both = route(JSON, sendYn='"sms"', msgType='"kind"')
    assert read(with_both, ORDER | {"kind": "cancel"}, "msgType") == ("", [("CANCEL",)])


@pytest.mark.parametrize(
    ("field", "given", "value"),
    [
        ('{ from = "x", layout = "%d.%m.%Y" }', "2027-03-01 14:30", "2027-03-01 14:30"),
        ('{ from = "x", layout = "%d.%m.%Y" }', "31.02.2027", "31.02.2027"),
        ('{ from = "x", layout = "%d.%m.%Y" }', "00000000", "00000000"),
        ('{ from = [{ from = "x", layout = "%d.%m.%Y" }, "no"] }', "2027-03-01", None),
        ("{ from = 'x', pattern = '^(\\d*)' }", "next week", None),
        ("{ from = 'x', pattern = '^\\d+' }", "next week", None),
        ('"x[]"', ["20270301", "20270401"], None),
        ('"x"', {"day": "20270301"}, None),
        ('"x"', 46447.5, None),
        ('"x"', " ", ""),
    ],
)
def test_a_time_that_is_given_is_never_read_as_blank(field, given, value):
    assert read(route(JSON, sendDtm=field), ORDER | {"x": given}, "sendDtm") == ("", [(value,)])


def test_a_number_from_the_top_is_never_that_of_an_ignored_orders_patient():
    keys = 'format = "xml"\ndispatches = "d"\nignore_dispatches = { no = "LAB" }'
    batch = "<r><d><no>LAB</no><pt>A</pt><tel>010</tel></d><d><no>2</no><pt>B</pt></d></r>"
    detail, found = read(route(keys, mblNo='"//tel"'), batch)
    assert ("several patients" in detail, found) == (True, [])


def test_a_cause_names_the_field_of_its_own_route(hospital, use_profile):
    first = route(f'{JSON}\nonly = {{ v = "1" }}', mblNo='"tel"')
    second = route(JSON, mblNo='"cell"', srvyDrawupNo='"order"', msgType='"kind"')
    use_profile(first + second)
    post({"v": 1, "no": "S-1", "pt": "P", "tel": "02"})
    post({"order": "S-2", "pt": "P", "cell": "02", "kind": "SEND"})
    send(srvyDrawupNo="S-3", mblNo="02")
    work()
    post({"order": "S-4", "pt": "P", "kind": "CANCEL"})
    work_to_the_end()
    unusable = "No notice is sent: there is no usable {0}. {0} is not a usable mobile number."
    assert {each["srvyDrawupNo"]: each["reason"] for each in hospital.results} == {
        "S-1": unusable.format("tel"),
        "S-2": unusable.format("cell"),
        "S-3": unusable.format("mblNo"),
        "S-4": "CANCEL of an unknown survey: order S-4",
    }
