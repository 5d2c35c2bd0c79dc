import pytest

from tests.legacy_adapter.profile.samples import read, route

JSON = 'format = "json"'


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
def test_a_bundles_order_must_be_for_its_patient(is_a_batch, patients, subject, is_taken):
    orders = "entry[?resource.resourceType=='ServiceRequest'].resource"
    number = "\"/entry[?resource.resourceType=='Patient'] | [0].resource.identifier[0].value\""
    keys = f'{JSON}\ndispatches = "{orders}"' if is_a_batch else JSON
    fhir = route(keys, patno=number, srvyDrawupNo='"id"' if is_a_batch else f'"{orders}.id"')
    order = {"resource": {"resourceType": "ServiceRequest", "id": "S", "subject": subject}}
    bundle = {"resourceType": "Bundle", "entry": [*map(patient, patients), order]}
    detail, found = read(fhir, bundle, "patno")
    assert found == ([("MRNa",)] if is_taken else [])
    assert ("several patients" in detail) is not is_taken


@pytest.mark.parametrize(("subject", "taken"), [("Patient/a", [("a",)]), ("Patient/b", [])])
def test_an_xml_bundles_order_must_be_for_its_patient(subject, taken):
    keys = 'format = "xml"\ndispatches = "//ServiceRequest"'
    fhir = route(keys, srvyDrawupNo='"id/@value"', patno='"//Patient/id/@value"')
    bundle = (
        '<Bundle xmlns="http://hl7.org/fhir"><entry><resource><Patient><id value="a"/></Patient>'
        '</resource></entry><entry><resource><ServiceRequest><id value="S"/><subject>'
        f'<reference value="{subject}"/></subject></ServiceRequest></resource></entry></Bundle>'
    )
    assert read(fhir, bundle, "patno")[1] == taken
