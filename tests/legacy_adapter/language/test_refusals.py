"""The language of a refusal over HTTP."""

from urllib.parse import unquote

import pytest
from django.db import OperationalError
from django.test import Client
from lxml import etree

from inbox import intake
from legacy_adapter.models import RefusedRequest
from tests.legacy_adapter.profile.samples import (
    dataset,
    entry,
    envelope,
    post_envelope,
    post_form,
    post_to,
)
from tests.support.driving import AUTHORIZED, post, post_body
from tests.support.profiles import example

pytestmark = pytest.mark.django_db

MISSING = "patno is required, and is missing or blank."
KOREAN_BROWSER = {"Accept-Language": "ko"}


def test_it_is_english_by_default_whatever_the_request_accepts():
    response = post_body(b'{"srvyDrawupNo": "S-1"}', **KOREAN_BROWSER)
    assert response.content == b'{"error":"bad_field","detail":"%b"}' % MISSING.encode()


@pytest.mark.usefixtures("in_korean")
class TestInKorean:
    def test_the_detail_is_korean_and_the_code_is_not(self):
        assert post(patno="").json() == {
            "error": "bad_field",
            "detail": "patno: 필수 항목인데 없거나 비어 있습니다.",
        }

    def test_a_header_stays_english(self):
        assert unquote(post(patno="")["X-Result-Message"]) == MISSING

    def test_what_is_kept_stays_english(self):
        post(patno="")
        assert RefusedRequest.objects.get().detail == MISSING

    def test_an_outage_asks_for_the_message_again(self, monkeypatch):
        def away(offers):
            raise OperationalError

        monkeypatch.setattr(intake, "accept_all", away)
        detail = post().json()["detail"]
        assert detail.endswith("다. 다시 보내 주세요.")

    @pytest.mark.parametrize(
        ("method", "path", "detail"),
        [
            ("GET", "/api/legacy/surveys/S-9", "해당 srvyDrawupNo 값의 설문이 없습니다."),
            ("POST", "/api/legacy/surveys/S-9", '"POST" 메서드는 허용되지 않습니다.'),
            ("GET", "/api/nothing", "API에 없는 경로입니다."),
        ],
    )
    def test_the_routes_for_reading_follow_too(self, method, path, detail):
        assert Client().generic(method, path, headers=AUTHORIZED).json()["detail"] == detail

    def test_a_batch_names_its_bad_dispatch(self, use_profile):
        use_profile(example("envelope"))
        header = post_envelope(envelope([entry(1), entry(2, PROC_GB="07"), entry(3)]))
        assert (header["RESULT_CD"], header["RESULT_MSG"]) == (
            "4000",
            "전문 3건 중 2번째: PROC_GB: 01, 02, 03, 09 중 하나여야 합니다.",
        )

    def test_xml_has_it_in_euc_kr(self, use_profile):
        use_profile(example("dataset"))
        body = post_to("/nexacro/survey.xml", dataset([{}], key="wrong"), "text/xml").content
        said = "요청에 유효한 수신 키가 있어야 합니다."
        assert said.encode("euc-kr") in body
        assert [each.text for each in etree.fromstring(body).iter("{*}Parameter")] == ["-2", said]

    def test_plain_text_has_it_in_euc_kr(self, use_profile):
        use_profile(example("form"))
        assert post_form(ptno="") == (500, "FAIL|ptno: 필수 항목인데 없거나 비어 있습니다.")

    def test_a_charset_without_hangul_gets_english(self, use_profile):
        use_profile(example("form").replace("EUC-KR", "ISO-8859-1"))
        assert post_form(ptno="") == (500, "FAIL|ptno is required, and is missing or blank.")

    def test_a_sender_whose_charset_is_in_doubt_gets_english(self):
        response = post_body('{"patNm": "홍길동"}'.encode("euc-kr"))
        assert response.json()["detail"].startswith("The body is not valid utf-8 at byte")
