import base64

import pytest

from inbox.models import AuditEntry, Message
from legacy_adapter.models import DroppedRequests, RefusedRequest, State
from testbed.stack import KEY
from tests.legacy_adapter.intake.refused.samples import (
    BATCHES,
    DATASETS,
    LIST,
    alerts,
    batch,
    dataset,
    dispatch,
    kept,
    kept_file,
    post_to,
    with_a_wrong_key,
)
from tests.support.driving import PATIENT, command, post, post_body
from tests.support.profiles import example

pytestmark = pytest.mark.django_db

BASIC = base64.b64encode(f"his:{KEY}".encode()).decode()


def reveal(user, **form):
    return user.post(f"/admin/refused/{kept().pk}/reveal/", form)


def test_a_viewer_sees_the_cause_and_no_patient(viewer):
    post(formCd="")
    for address in (LIST, f"{LIST}{kept().pk}/change/"):
        text = viewer.get(address).text
        assert ("formCd is required" in text, PATIENT in text) == (True, False)


def test_a_viewer_can_do_no_more(viewer):
    with_a_wrong_key()
    assert reveal(viewer, reason="curious").status_code == 403
    for action in ("take-in", "dismiss"):
        assert viewer.post(f"/admin/refused/{action}/", {"id": kept().pk}).status_code == 403


def test_the_list_says_what_was_dropped_or_cut(viewer):
    post(memo="m" * 300_000)
    DroppedRequests.objects.create(is_proven=True, count=12)
    text = viewer.get(LIST).text
    assert "12 older requests of the hospital were dropped" in text
    assert "1 of those that wait is not kept whole" in text


@pytest.mark.parametrize("button", [{}, {"download": "Download"}])
def test_its_content_needs_a_reason_and_is_audited(operator, button):
    post(formCd="")
    assert PATIENT not in reveal(operator, **button).text
    assert PATIENT in reveal(operator, reason="a new profile", **button).text
    assert AuditEntry.objects.get().note == "a new profile"


def test_the_download_is_the_captured_request(operator):
    post(formCd="")
    answer = reveal(operator, reason="a new profile", download="Download")
    assert (answer.content, "no-store" in answer["Cache-Control"]) == (kept_file(), True)


@pytest.mark.parametrize(
    ("name", "path", "body", "headers"),
    [
        ("envelope", BATCHES, batch(dispatch("1")), {}),
        ("dataset", DATASETS, dataset(KEY, "1"), {}),
        ("form", "/survey/recv.jsp", "seq=1&ptno=1&form=F", {"Authorization": f"Basic {BASIC}"}),
    ],
    ids=["envelope", "dataset", "form"],
)
def test_a_first_request_can_be_tried_on_the_profile_written_for_it(
    operator, use_profile, tmp_path, name, path, body, headers
):
    post_to("/api/his", body, **headers)
    file = tmp_path / "sample"
    file.write_bytes(reveal(operator, reason="a new profile", download="Download").content)
    use_profile(example(name).replace(path, "/api/his"))
    said = command("check_profile", file)
    assert ("1 dispatch would be stored" in said, "A key is in its" in said) == (True, True)


def test_a_body_is_shown_as_text_whatever_it_is(operator):
    post_body(b"<script>\xff")
    assert r"&lt;script&gt;\xff" in reveal(operator, reason="a look").text


def test_taking_in_warns_first_and_does_nothing_yet(operator):
    with_a_wrong_key()
    text = operator.get("/admin/refused/take-in/", {"id": kept().pk}).text
    assert all(words in text for words in ("1 dispatch. Taken in.", "unproven"))
    assert not Message.objects.exists()


def test_a_second_click_takes_nothing_in_and_says_so(operator):
    with_a_wrong_key()
    first, second = (
        operator.post("/admin/refused/take-in/", {"id": kept().pk}, follow=True) for _ in range(2)
    )
    assert "Took in 1 request, with 1 new message." in first.text
    assert ("Already taken in" in second.text, Message.objects.count()) == (True, 1)


def test_many_are_taken_in_oldest_first_and_the_rest_are_explained(operator):
    for kind in ("SEND", "WRONG", "CANCEL"):
        with_a_wrong_key(msgType=kind)
    ids = list(RefusedRequest.objects.order_by("-pk").values_list("pk", flat=True))
    answer = operator.post("/admin/refused/take-in/", {"id": ids}, follow=True)
    assert [row.reference["kind"] for row in Message.objects.order_by("id")] == ["SEND", "CANCEL"]
    assert f"Request {ids[1]}: Not taken in. It is still refused." in answer.text


def test_dismissing_all_spares_one_that_came_after_the_confirmation_was_shown(operator):
    post_body(b"1")
    chosen = {"action": "dismiss", "select_across": 1, "_selected_action": kept().pk}
    shown = operator.post(LIST, chosen).context["rows"]
    post_body(b"2")
    operator.post("/admin/refused/dismiss/", {"id": [row.pk for row in shown], "note": "tests"})
    assert RefusedRequest.objects.waiting().get().body == b"2"
    assert AuditEntry.objects.get().action == "dismiss refused requests"


def test_the_dashboard_leads_to_those_that_wait(viewer):
    post_body(b"{")
    with_a_wrong_key()
    *_, ours, _ = viewer.get("/admin/").context["banners"]
    assert ours.words == "1 request of the hospital was refused. See why"
    assert [row.code for row in viewer.get(ours.url).context["cl"].result_list] == ["bad_json"]


def test_a_flood_is_one_alert_with_codes_and_counts_only():
    for body in (b"1", b"1", b"2", b"{}"):
        post_body(body)
    post_body(b"{}", "application/json; charset=theirs")
    [alert] = alerts()
    assert alert.detail.startswith("5 refusals: 1 bad_field, 3 bad_json, 1 unknown_charset.")
    assert alert.link.endswith(LIST)


def test_an_alert_about_strangers_hides_none_about_the_hospital():
    with_a_wrong_key()
    post_body(b"{")
    assert [alert.key for alert in alerts()] == ["refused:hospital", "refused:strangers"]


def test_the_alert_ends_only_when_none_waits():
    post_body(b"{")
    RefusedRequest.objects.all().wipe()
    assert len(alerts()) == 1
    RefusedRequest.objects.all().settle(State.DISMISSED)
    assert alerts() == []
