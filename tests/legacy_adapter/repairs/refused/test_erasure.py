import pytest
from django.core.management import CommandError

from legacy_adapter import profile
from legacy_adapter.intake import receiving
from legacy_adapter.intake.arrival import Arrival
from legacy_adapter.models import Gap, RefusedRequest
from legacy_adapter.profile.paths import Parcel
from tests.legacy_adapter.intake.refused.samples import (
    BATCHES,
    DATASETS,
    batch,
    dataset,
    dispatch,
    kept,
    post_to,
)
from tests.support.driving import PATIENT, command, post, post_body, send
from tests.support.profiles import example

pytestmark = pytest.mark.django_db


def all_that_is_kept():
    return str(list(RefusedRequest.objects.values("detail", "phrases", "head", "body", "parts")))


def refuse_batch(*patients):
    post_to(BATCHES, batch(*map(dispatch, patients)), key="wrong")


def test_a_patient_whom_we_know_only_from_a_refused_request_is_erased():
    post(formCd="")
    line = f"1 refused requests  #{kept().pk}"
    assert line in command("erase_patient", PATIENT, "--dry-run")
    assert PATIENT in all_that_is_kept()
    assert line in command("erase_patient", PATIENT)
    assert not RefusedRequest.objects.exists()


def test_another_patients_request_is_not_reported():
    post(formCd="", patno="another")
    with pytest.raises(CommandError, match="Nothing is stored"):
        command("erase_patient", PATIENT)


def test_an_erasure_that_is_refused_leaves_them_alone():
    post(formCd="")
    send()
    with pytest.raises(CommandError, match="Nothing was erased"):
        command("erase_patient", PATIENT)
    assert PATIENT in all_that_is_kept()


def test_a_batch_keeps_the_other_patients_through_one_erasure_after_another(batches):
    refuse_batch("00000771", "772", "00000773")
    command("erase_patient", "00000772")
    command("erase_patient", "00000771")
    assert [number for number in ("771", "772", "773") if number in all_that_is_kept()] == ["773"]
    assert (kept().gap, kept().digest) == (Gap.ERASED, None)


def test_a_dataset_keeps_the_other_patients(datasets):
    post_to(DATASETS, dataset("wrong-key", "771", "772"))
    command("erase_patient", "771")
    assert ("771" in all_that_is_kept(), "D-772" in all_that_is_kept()) == (False, True)


def test_a_form_keeps_the_other_patients(use_profile):
    use_profile(example("form").replace('format = "form"', 'format = "form"\ndispatches = "seq"'))
    post_to("/survey/recv.jsp", "seq=1&ptno=771&name=Ann&seq=2&ptno=772&name=Bea")
    command("erase_patient", "771")
    assert kept().parts == [["772", "seq=2&ptno=772&name=Bea"]]


def test_an_hl7_message_keeps_the_other_patients(use_profile):
    use_profile(example("hl7"))
    orders = [f"PID|1||{n}^^^H^MR||Name{n}\rORC|??|H-{n}\rOBR|1|||PAIN01" for n in (771, 772)]
    frame = "\r".join(["MSH|^~\\&|A|B|C|D|20270105||ORM^O01|M1|P|2.5.1", *orders]).encode()
    receiving.receive(profile.current().routes_at(""), Arrival(Parcel(frame), is_admitted=True))
    command("erase_patient", "771")
    assert ("771" in all_that_is_kept(), "H-772" in all_that_is_kept()) == (False, True)


def test_her_digits_in_another_patients_dispatch_are_not_hers(batches):
    post_to(BATCHES, batch(dispatch("772", ORD_SEQ="00000771")), key="wrong")
    with pytest.raises(CommandError, match="Nothing is stored"):
        command("erase_patient", "00000771")


def test_her_number_beside_the_dispatches_goes(batches):
    post_to(f"{BATCHES}?by=00000771", batch(dispatch("772")), key="wrong")
    command("erase_patient", "00000771")
    assert ("771" in all_that_is_kept(), "D-772" in all_that_is_kept()) == (False, True)


@pytest.mark.parametrize(
    ("number", "body"),
    [
        (PATIENT, b'{"patno": "00012345", '),
        (PATIENT, b"PT12345|"),
        (PATIENT, b"data=%7B%22no%22%3A%2212345%22"),
        (PATIENT, rb"\u002212345\u0022"),
        (PATIENT, b"&#49;2345 &#" + b"9" * 5000 + b";"),
        (PATIENT, "<no>12345".encode("utf-16")),
        ("외-7", "no=외-7".encode("euc-kr")),
    ],
    ids=["cut", "no zeros", "percent", "json", "xml", "utf-16", "euc-kr"],
)
def test_a_body_that_cannot_be_split_is_wiped_if_her_number_is_in_it(number, body):
    post_body(body, "application/json; charset=euc-kr")
    command("erase_patient", number)
    assert (kept().gap, kept().body, kept().head) == (Gap.WIPED, None, None)


def test_a_longer_number_is_another_patients():
    post_body(b"912345 123456")
    with pytest.raises(CommandError, match="Nothing is stored"):
        command("erase_patient", PATIENT)


def test_an_awaited_patient_is_erased_though_the_profile_no_longer_reads_her_number(use_profile):
    joining = '{ from = ["SITE", "SERIAL"], join = "-" }'
    use_profile(example("envelope").replace('{ from = "PT_NO", pad = 8 }', joining))
    post_to(BATCHES, batch(dispatch("", SITE="7", SERIAL="123", FORM_ID="")))
    assert kept().patient_keys
    use_profile(example("envelope"))
    command("erase_patient", "7-123")
    assert (kept().patient_keys, kept().body) == (None, None)
