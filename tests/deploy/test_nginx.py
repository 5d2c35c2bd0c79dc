"""deploy/nginx.conf in front of a real install, set up as docs/deployment.md says."""

import json
import re
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest
from django.conf import settings

from inbox.text import tables
from legacy_adapter.profile.routes import SINGLE_BYTES
from simulator.patients import send_answers
from standalone.ports import free_port
from testbed import clients
from testbed.stack import INTAKE
from testbed.waiting import eventually
from tests.deploy.nginx import Nginx
from tests.support.driving import AUTHORIZED, MESSAGE
from tests.support.installs import clear

HOSPITAL, STRANGER = "127.0.0.2", "127.0.0.3"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def nginx(shared_stack, tmp_path_factory):
    """A test that stores a message asks for `running` too, which clears the install after it."""
    port = free_port()
    with (
        Nginx(tmp_path_factory.mktemp("nginx"), port).running() as nginx,
        shared_stack.beside(
            "web",
            PORT=str(port),
            TRUSTED_PROXIES="127.0.0.1",
            PUBLIC_URL=nginx.public.url,
            ADMIN_URL=nginx.inner.url,
            INTAKE_ALLOWED_NETWORKS=HOSPITAL,
        ) as web,
    ):
        shared_stack.wait_until_ready(f"http://127.0.0.1:{port}", web)
        yield nginx
    clear(shared_stack)


@pytest.fixture
def link(nginx, running):
    nginx.inner.request("POST", INTAKE, HOSPITAL, json=MESSAGE | {"formCd": "QOL02"})
    [notice] = eventually(lambda: running.simulator.alimtalk.messages, "the notice")
    return urlsplit(notice["url"]).path


@pytest.fixture(scope="module")
def admin(nginx, shared_stack):
    """Logged in, from an address of its own."""
    account = {"username": "behind-nginx", "password": "a long password"}
    options = ("--no-input", f"--username={account['username']}", "--email=a@example.org")
    shared_stack.command("createsuperuser", *options, DJANGO_SUPERUSER_PASSWORD=account["password"])
    with nginx.inner.client(STRANGER) as client:
        client.headers["Origin"] = nginx.inner.url
        client.get("/admin/login/")
        client.post("/admin/login/", data=account, headers=csrf(client))
        yield client
    shared_stack.sql("DELETE FROM auth_user WHERE username = %s", account["username"])


def csrf(client):
    return {"X-CSRFToken": client.cookies["csrftoken"]}


def is_from_nginx(response):
    return "<center>nginx</center>" in response.text


def test_a_patient_answers_in_public(nginx, link):
    with nginx.public.client() as patient:
        assert send_answers(patient, link, {"q0": "0"}).status_code == 303


def test_the_files_that_a_patients_page_needs_are_public(nginx, link):
    files = re.findall(r'"(/static/[^"]+)"', nginx.public.request("GET", link).text)
    assert {nginx.public.request("GET", file).status_code for file in files} == {200}


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/admin/login/",
        "/api/schema",
        "/api/legacy/messages/1",
        "/health",
        "/healthz",
        "/metrics",
        "/static/admin/css/base.css",
        "/static/console/console.css",
        "//admin/login/",
        "/s/../admin/login/",
        "/s/%2e%2e/admin/login/",
        "/s/..%2fadmin/login/",
        "/s%2f..%2fmetrics",
        "/static/survey/../console/console.css",
    ],
)
def test_no_other_path_is_public(nginx, path):
    answer = nginx.public.request("GET", path, HOSPITAL, headers=AUTHORIZED)
    assert (answer.status_code, is_from_nginx(answer)) == (404, True)


@pytest.mark.parametrize(
    "path",
    [
        "/admin/../s/unknown",
        "/admin/%2e%2e/s/unknown",
        "/admin/..%2fstatic/survey/unknown",
        "/api/legacy/surveys/../../../s/unknown/response",
        "/s/%252e%252e/admin/login/",
        "/static/survey/%252e%252e/console/console.css",
    ],
)
def test_a_path_that_only_resolves_to_a_public_one_reaches_no_inner_route(nginx, path):
    answer = nginx.public.request("GET", path)
    assert (answer.status_code, is_from_nginx(answer)) == (404, False)


def test_intake_is_not_public_even_with_its_key(nginx):
    answer = nginx.public.request("POST", INTAKE, HOSPITAL, json=MESSAGE, headers=AUTHORIZED)
    assert answer.status_code == 404


def test_the_hospital_is_admitted_by_its_address(nginx, running):
    assert nginx.inner.request("POST", INTAKE, HOSPITAL, json=MESSAGE).status_code == 200


@pytest.mark.parametrize("address", [STRANGER, "127.0.0.1"], ids=["elsewhere", "the proxy's host"])
@pytest.mark.parametrize("header", ["X-Forwarded-For", "X_Forwarded_For", "X-Forwarded_For"])
def test_nobody_else_can_claim_that_address(nginx, address, header):
    answer = nginx.inner.request("POST", INTAKE, address, json=MESSAGE, headers={header: HOSPITAL})
    assert answer.status_code == 401


def test_an_admin_logs_in_with_secure_cookies(admin):
    assert admin.get("/admin/").status_code == 200
    assert {cookie.secure for cookie in admin.cookies.jar} == {True}


@pytest.mark.parametrize("path", ["/admin/jsi18n/", "/static/logins/idle.js"])
def test_the_consoles_scripts_are_served_inside(admin, path):
    assert admin.get(path).status_code == 200


def test_the_console_switches_its_language(nginx):
    with nginx.inner.client() as browser:
        browser.headers["Origin"] = nginx.inner.url
        browser.get("/admin/login/")
        browser.post("/admin/language/", data={"language": "ko"}, headers=csrf(browser))
        assert '<html lang="ko"' in browser.get("/admin/login/").text


def test_a_login_is_recorded_under_the_clients_address(admin, running):
    logins = "SELECT host(ip_address) FROM axes_accesslog WHERE username = 'behind-nginx'"
    assert running.sql(logins) == [(STRANGER,)]


def test_browsers_are_told_to_keep_to_tls(nginx):
    assert "Strict-Transport-Security" in nginx.public.request("GET", "/s/unknown").headers


def message_of(size):
    start = f'{json.dumps(MESSAGE)[:-1]}, "memo": "'
    return f'{start.ljust(size - 2, "m")}"}}'.encode()


@pytest.mark.parametrize("framing", [bytes, lambda body: iter([body])], ids=["whole", "chunked"])
def test_intakes_largest_body_passes(nginx, running, framing):
    body = framing(message_of(SINGLE_BYTES))
    answer = nginx.inner.request("POST", INTAKE, HOSPITAL, content=body, headers=JSON)
    assert answer.status_code == 200


def test_one_byte_more_is_refused_in_intakes_own_words(nginx, running):
    def words(answer):
        headers = ("Content-Type", "X-Result-Code", "X-Result-Message")
        return answer.status_code, answer.json(), [answer.headers[name] for name in headers]

    request = {"content": message_of(SINGLE_BYTES + 1), "headers": JSON}
    proxied = nginx.inner.request("POST", INTAKE, HOSPITAL, **request)
    assert words(proxied) == words(running.http.post(INTAKE, **request))


@pytest.mark.parametrize(("excess", "status"), [(0, 200), (1, 413)])
def test_a_patients_post_has_the_products_limit(nginx, link, excess, status):
    body = b"autosave=".ljust(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + excess, b"1")
    answer = nginx.public.request("POST", link, content=body, headers=FORM)
    assert (answer.status_code, "내용이 너무 많습니다" in answer.text) == (status, bool(excess))


def test_a_patient_is_told_of_the_limit_while_her_post_is_still_coming(nginx, link):
    length = f"Content-Length: {settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1}"
    head = clients.head(f"POST {link}", length, "Accept-Language: en").decode()
    with nginx.public.send(head + "q0=the+start") as phone:
        answer = HTTPResponse(phone)
        answer.begin()
        assert (answer.status, b"too much to send" in answer.read()) == (413, True)


def test_the_largest_forms_file_reaches_the_import(admin):
    file = b"formCd,title,grpCd\n".ljust(tables.MAX_BYTES + 1, b" ")
    upload = {"files": {"file": file}, "data": {"encoding": "utf-8"}, "headers": csrf(admin)}
    page = admin.post("/admin/survey/form/import/", **upload)
    assert "The file is over 5 MiB" in page.text


def test_no_log_holds_a_links_token(nginx, link):
    nginx.public.request("GET", link, "127.0.0.4", headers={"Referer": link})
    eventually(lambda: re.search(r"127.0.0.4 \d+ GET /s 200", nginx.logs()), "its line")
    assert link.removeprefix("/s/") not in nginx.logs()
