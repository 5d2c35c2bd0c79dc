import pytest
from django.contrib.auth.models import User
from django.db import OperationalError, connection
from django.test import Client

KOREAN = {"Accept-Language": "ko"}


@pytest.fixture
def strict(viewer):
    """As a browser: its forms need their token."""
    client = Client(enforce_csrf_checks=True, raise_request_exception=False, headers=KOREAN)
    client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.mark.parametrize(
    ("address", "status", "title"),
    [
        ("/admin/nope/", 404, "찾을 수 없음"),
        ("/admin/timeline/abc/", 404, "찾을 수 없음"),
        ("/admin/?x=%00", 400, "잘못된 요청"),
    ],
)
def test_an_error_is_in_the_users_language_and_leads_back(strict, address, status, title):
    page = strict.get(address)
    assert page.status_code == status
    assert f"<h1>{title}</h1>" in page.text
    assert '<a href="/admin/">대시보드로 돌아가기</a>' in page.text


def test_the_page_for_a_fault_needs_no_database(strict):
    def away(*_):
        raise OperationalError

    with connection.execute_wrapper(away):
        page = strict.get("/admin/")
    assert page.status_code == 500
    assert "<h1>오류가 발생했습니다</h1>" in page.text


def test_an_outdated_form_says_that_nothing_was_done(strict):
    page = strict.post("/admin/search/", {"term": "1"})
    assert page.status_code == 403
    assert "아무것도 처리하지 않았습니다" in page.text


def test_a_second_tabs_outdated_login_goes_on_as_the_user_is_logged_in(strict):
    page = strict.post("/admin/login/", {"username": "viewer"}, follow=True)
    assert "<h1>대시보드</h1>" in page.text


def test_other_routes_keep_the_plain_page(client, db):
    assert "<h1>Not Found</h1>" in client.get("/nope", headers=KOREAN).text
