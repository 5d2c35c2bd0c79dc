"""A route never guesses whom to message, whether, or when."""

import json

import pytest

from tests.legacy_adapter.profile.test_reading import post, route, stored
from tests.support.driving import send, work, work_to_the_end

pytestmark = pytest.mark.django_db

JSON = 'format = "json"'
ORDER = {"no": "S", "pt": "P"}


@pytest.mark.parametrize("field", ['"sms"', "{ from = 'sms', pattern = '^([YN]?)' }"])
@pytest.mark.parametrize("given", [{}, {"sms": " "}, {"sms": None}, {"sms": "?"}])
def test_a_send_whose_mapped_sendyn_is_not_found_is_refused(use_profile, field, given):
    use_profile(route(JSON, sendYn=field))
    assert (post(ORDER | given)[:4], stored()) == ("sms ", [])


def test_unless_it_has_a_default(use_profile):
    use_profile(route(JSON, sendYn='{ from = "sms", default = "N" }'))
    assert (post(ORDER), stored("sendYn")) == ("", [("N",)])


def test_a_cancel_needs_no_sendyn(use_profile):
    use_profile(route(JSON, sendYn='"sms"', msgType='"kind"'))
    assert (post(ORDER | {"kind": "cancel"}), stored("msgType")) == ("", [("CANCEL",)])


@pytest.mark.parametrize(
    ("field", "given", "read"),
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
def test_a_time_that_is_given_is_never_read_as_blank(use_profile, field, given, read):
    use_profile(route(JSON, sendDtm=field))
    assert (post(ORDER | {"x": given}), stored("sendDtm")) == ("", [(read,)])


@pytest.mark.parametrize("written", [int, str])
@pytest.mark.parametrize(
    ("path", "read"),
    [
        ("max_by(phones, &seq).number", "ten"),
        ("min_by(phones, &seq).number", "two"),
        ("max_by(phones, &to_number(seq)).number", "ten"),
        ("sort_by(phones, &seq)[-1].number", "ten"),
        ("max(phones[].seq)", "10"),
        ("sort(phones[].seq)[0]", "2"),
        ("sum(phones[].seq)", "21"),
        ("phones[?seq > '9'].number", "ten"),
        ("phones[?seq > `9`].number", "ten"),
        ("phones[?to_number(seq) > '9'].number", "ten"),
        ("phones[?to_number(seq) >= `9.5`].number", "ten"),
        ("phones[?to_number(seq) == '9'].number", "nine"),
        ("phones[?seq == `9`].number", "nine"),
        ("phones[?flags[0] == '9'].number", "nine"),
        ("phones[?seq == '09'].number", ""),
        ("phones[?seq > missing].number", ""),
        ("max_by(phones, &number).number", "two"),
        ("max_by(phones, &since).number", "two"),
    ],
)
def test_numbers_order_as_numbers(use_profile, written, path, read):
    use_profile(route(JSON, msgId=json.dumps(path)))
    rows = [(9, "nine", 202612310900), (10, "ten", 20260101), (2, "two", 20270101)]
    phones = [
        {"seq": written(a), "flags": [written(a)], "number": b, "since": written(c)}
        for a, b, c in rows
    ]
    assert (post(ORDER | {"phones": phones}), stored("msgId")) == ("", [(read,)])


def patient(name):
    resource = {"resourceType": "Patient", "id": name, "identifier": [{"value": f"MRN{name}"}]}
    return {"fullUrl": f"urn:uuid:{name}", "resource": resource}


@pytest.mark.parametrize("is_a_batch", [True, False])
@pytest.mark.parametrize(
    ("patients", "subject", "is_taken"),
    [
        ("a", {"reference": "Patient/a"}, True),
        ("a", {"reference": "https://his.example/fhir/Patient/a/_history/2"}, True),
        ("a", {"reference": "urn:uuid:a"}, True),
        ("a", {"reference": "Patient?identifier=urn:mrn|MRNa"}, True),
        ("a", {"identifier": {"value": "MRNa"}}, True),
        ("a", {"reference": "Patient/b"}, False),
        ("a", {"reference": "urn:uuid:b"}, False),
        ("a", {"reference": "Group/a"}, False),
        ("a", {"identifier": {"value": "MRNb"}}, False),
        ("ab", {"reference": "Patient/b"}, False),
    ],
)
def test_a_bundles_order_must_be_for_its_patient(
    use_profile, is_a_batch, patients, subject, is_taken
):
    orders = "entry[?resource.resourceType=='ServiceRequest'].resource"
    number = "\"/entry[?resource.resourceType=='Patient'] | [0].resource.identifier[0].value\""
    keys = f'{JSON}\ndispatches = "{orders}"' if is_a_batch else JSON
    use_profile(route(keys, patno=number, srvyDrawupNo='"id"' if is_a_batch else f'"{orders}.id"'))
    order = {"resource": {"resourceType": "ServiceRequest", "id": "S", "subject": subject}}
    detail = post({"resourceType": "Bundle", "entry": [*map(patient, patients), order]})
    assert stored("patno") == [("MRNa",)] * is_taken
    assert ("several patients" in detail) is not is_taken


@pytest.mark.parametrize(("subject", "taken"), [("Patient/a", [("a",)]), ("Patient/b", [])])
def test_so_must_that_of_a_bundle_in_xml(use_profile, subject, taken):
    keys = 'format = "xml"\ndispatches = "//ServiceRequest"'
    use_profile(route(keys, srvyDrawupNo='"id/@value"', patno='"//Patient/id/@value"'))
    post(
        '<Bundle xmlns="http://hl7.org/fhir"><entry><resource><Patient><id value="a"/></Patient>'
        '</resource></entry><entry><resource><ServiceRequest><id value="S"/><subject>'
        f'<reference value="{subject}"/></subject></ServiceRequest></resource></entry></Bundle>'
    )
    assert stored("patno") == taken


def test_a_number_from_the_top_is_never_that_of_an_ignored_orders_patient(use_profile):
    keys = 'format = "xml"\ndispatches = "d"\nignore_dispatches = { no = "LAB" }'
    use_profile(route(keys, mblNo='"//tel"'))
    batch = "<r><d><no>LAB</no><pt>A</pt><tel>010</tel></d><d><no>2</no><pt>B</pt></d></r>"
    assert ("several patients" in post(batch), stored()) == (True, [])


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
