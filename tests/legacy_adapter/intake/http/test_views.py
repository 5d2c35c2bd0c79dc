import gzip
import json
import zlib
from urllib.parse import unquote

import pytest
from django.db import OperationalError
from django.test import Client

from inbox import ledger
from inbox.models import IdempotencyKey, Message
from survey.models import Recipient
from testbed.stack import INTAKE
from tests.legacy_adapter.bodies import CLEAN, with_member
from tests.support.driving import AUTHORIZED, MESSAGE, age, post, post_body, send, status_of, work

pytestmark = pytest.mark.django_db


def test_an_accepted_message_is_stored_byte_for_byte():
    body = with_member('"memo":  "kept\\u0000"')
    response = post_body(body)
    stored = Message.objects.get()
    assert response.json() == {"id": stored.id, "status": "RECEIVED"}
    assert response["X-Result-Code"] == "SUCCESS"
    assert stored.payload == body
    assert status_of(stored.id) == {
        "id": stored.id,
        "status": "RECEIVED",
        "attempts": 0,
        "reason": "",
    }


@pytest.mark.parametrize("label", ["EUC-KR", "ms949", "CP949", '"ks_c_5601-1987"', None])
def test_korean_windows_names_arrive_whole(hospital, configure, label):
    configure(INTAKE_CHARSET="utf-8" if label else "cp949")
    body = json.dumps(MESSAGE | {"patNm": "박똠뷁"}, ensure_ascii=False).encode("cp949")
    post_body(body, f"application/json; charset={label}" if label else "application/json")
    work()
    assert Recipient.objects.get().name == "박똠뷁"


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b"", 400, "JSON"),
        (CLEAN.encode()[:30], 400, "JSON"),
        (gzip.compress(CLEAN.encode()), 400, "gzip"),
        (zlib.compress(CLEAN.encode()), 400, "deflate"),
        (b"[]", 400, "object"),
        (CLEAN.encode("cp949"), 400, "utf-8"),
        (CLEAN.replace("PAIN01", " ").encode(), 400, "formCd"),
        (CLEAN.replace('"00012345"', "true").encode(), 400, "patno"),
        (CLEAN.replace('"00012345"', "1.5").encode(), 400, "patno"),
        (CLEAN.replace("00012345", "1\\u00002").encode(), 400, "patno"),
        (CLEAN.replace("S-1", "\\ud800").encode(), 400, "srvyDrawupNo"),
        (with_member(f'"msgId": "{"m" * 201}"'), 400, "msgId"),
        (with_member('"patno": "2"'), 400, "patno"),
        (with_member('"msgType": "DELETE"'), 400, "msgType"),
        (with_member('"sendYn": "maybe"'), 400, "sendYn"),
        (with_member('"deep": ' + "[" * 32 + "]" * 32), 400, "32"),
        (b'{"a":' * 50_000, 400, "32"),
        (with_member(f'"memo": "{"m" * 256 * 1024}"'), 413, "256"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_could_never_succeed_is_refused_by_name(body, status, named):
    response = post_body(body)
    assert (response.status_code, response["X-Result-Code"]) == (status, "ERROR")
    assert named in response.json()["detail"]
    assert unquote(response["X-Result-Message"]) == response.json()["detail"]
    assert not Message.objects.exists()


@pytest.mark.parametrize("content_type", ["text/xml", "application/json; charset=klingon"])
def test_an_unknown_media_type_or_charset_is_415(content_type):
    assert post_body(CLEAN.encode(), content_type).status_code == 415


@pytest.mark.parametrize(
    ("authorization", "status"),
    [
        ("", 401),
        ("Bearer ", 401),
        ("Bearer é", 401),
        ("Basic x", 401),
        ("bearer an-older-key", 200),
    ],
)
def test_only_a_listed_key_is_let_in(authorization, status):
    assert post_body(CLEAN.encode(), Authorization=authorization).status_code == status
    assert Message.objects.count() == (status == 200)


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize("path", ["/api", "/api/legacy/survey-send", "/api/legacy/messages/x"])
def test_an_unknown_path_of_the_api_is_refused_in_its_form(method, path):
    response = Client(enforce_csrf_checks=True).generic(method, path)
    assert (response.status_code, response["X-Result-Code"]) == (404, "ERROR")
    assert response.json()["error"] == "unknown_path"


def test_an_odd_accept_header_refuses_nothing():
    assert post_body(CLEAN.encode(), Accept="text/html").status_code == 200


def test_a_message_that_cannot_be_stored_is_503(monkeypatch):
    def refuse(envelope):
        raise OperationalError

    monkeypatch.setattr(ledger, "add", refuse)
    response = post()
    assert (response.status_code, response["Retry-After"]) == (503, "5")


def test_the_status_route_needs_a_key_and_shows_only_the_inbox(hospital):
    message = send()
    work()
    assert Client().get(f"/api/legacy/messages/{message}").status_code == 401
    for other in (Message.objects.get(box="outbox").id, 10**30):
        assert status_of(other)["error"] == "not_found"


def test_the_same_message_again_is_a_request_to_resend():
    assert send() != send()


def test_an_idempotency_key_gives_the_first_answer_for_90_days():
    def again(body=CLEAN):
        return post_body(body.encode(), **{"Idempotency-Key": "k1"})

    first = again().json()
    assert again().json() == first
    assert again(CLEAN.replace("S-1", "S-2")).status_code == 409
    assert Message.objects.count() == 1
    age(IdempotencyKey.objects.all(), "created_at", days=91)
    assert again().json() != first


def test_fields_and_headers_can_take_the_hospitals_names(configure):
    configure(INTAKE_FIELD_NAMES={"patno": "PT_ID"}, RESULT_CODE_HEADER="Rslt")
    assert "PT_ID" in post().json()["detail"]
    assert post(ptId="1")["Rslt"] == "SUCCESS"


def test_another_method_is_told_which_are_allowed():
    options, get = (Client().generic(x, INTAKE, headers=AUTHORIZED) for x in ("OPTIONS", "GET"))
    assert (options.status_code, get.status_code, get["Allow"]) == (200, 405, "POST, OPTIONS")
    assert get.json()["detail"] == 'Method "GET" not allowed.'
