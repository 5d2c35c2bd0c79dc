"""A patient at a link: through Django's test client, or in a browser at a real install."""

from http.cookies import SimpleCookie
from urllib.parse import urlsplit

import lxml.html
import pytest
from django.test import Client, RequestFactory

from simulator.patients import hidden_fields
from survey.catalogue.versions import import_questionnaire
from survey.models import Assignment, Form, Questionnaire, hashes
from survey.page import form_page
from survey.page.filled_form import FilledForm
from testbed.waiting import eventually
from tests.support.driving import MESSAGE, notify, send
from tests.support.questionnaires import questionnaire, read

CONTACT = "Ward 7: 02-000-0000"
CONSENT = {"consent0": "yes"}
# For the sample form PAIN01: pain, in the chest, two bad nights, walking very hard.
ANSWERS = CONSENT | {"q1": "0", "q2": "1", "q3": "1", "q4": "2", "q5": "Dizzy", "version": 1}
URGENT = ANSWERS | {"q4": "3"}  # she could not walk
PHONE_SCREEN = {"viewport": {"width": 360, "height": 740}, "locale": "en-GB"}

_her_cookies = SimpleCookie()


@pytest.fixture(autouse=True)
def _a_new_phone():
    _her_cookies.clear()


def her_browser():
    """A browser that keeps its cookies for the length of a test."""
    browser = Client()
    browser.cookies = _her_cookies
    return browser


class Forgetful(Client):
    """A messenger's browser that keeps no cookie, not even over a redirect."""

    def request(self, **request):
        self.cookies.clear()
        return super().request(**request)


@pytest.fixture
def link(simulator, configure):
    """A link to the sample form PAIN01, with one required consent."""
    configure(EMERGENCY_CONTACT=CONTACT)
    send(srvyNo="SV1", msgId="M1")
    notify()
    return urlsplit(simulator.alimtalk.messages[0]["url"]).path


@pytest.fixture
def marked(link):
    """The same link, where not being able to walk is urgent."""
    Questionnaire.objects.filter(form__code="PAIN01").update(urgent_answers=["walking=3"])
    return link


def helped_link(staff, entered_by="patient", number="S-1"):
    survey = Assignment.objects.get(subject=hashes.subject(number))
    page = staff.post(f"/admin/help/{survey.pk}/", {"entered_by": entered_by})
    return urlsplit(page.context["url"]).path


def post_page(link, answers, query=""):
    """Open the link in a new browser, and post its page once. Redirects are not followed."""
    browser = Client()
    return browser.post(link + query, hidden_fields(browser.get(link)) | answers)


def decline(link, choice):
    return Page(
        link, her_browser().post(f"{link}?decline&lang=en", {"choice": choice}, follow=True)
    )


def agree(page, javascript=True):
    """Give the consent in a browser. Without the script, a button leads on to the questions."""
    page.get_by_label("I agree").check()
    if not javascript:
        with page.expect_navigation():
            page.get_by_role("button", name="Continue").click()


def ask(*items, root=None, **choices):
    """Give PAIN01 these questions."""
    source = questionnaire(*items, **root or {})
    return "\n".join(import_questionnaire(Form.objects.get(code="PAIN01"), source, **choices))


def fill_form(*items, typed=None, marks=(), query="", wish="en", root=None):
    """A form of these questions, without a database. With `typed`, that has been posted."""
    version = Questionnaire(version=1)
    version.questions = read(*items, **root or {})[0]
    requests = RequestFactory(headers={"Accept-Language": wish})
    address = f"/s/token{query}"
    request = requests.get(address) if typed is None else requests.post(address, typed)
    return FilledForm(request, version, list(marks), consents=[])


def render(*items, **how):
    """The page of `fill_form`."""
    return Page("", form_page.show(fill_form(*items, **how), "A form", None))


class Page:
    """A page as a browser without JavaScript has it."""

    def __init__(self, link, response=None, language="en", browser=None):
        self.link, self.browser = link, browser or her_browser()
        self.response = response or self.browser.get(f"{link}?lang={language}")
        self.root = lxml.html.fromstring(self.response.text)
        self.words = " ".join(self.root.body.text_content().split())

    @property
    def fields(self):
        fields = {}
        for name, value in self.root.forms[0].form_values():
            fields.setdefault(name, []).append(value)
        return fields

    @property
    def answers(self):
        given = {name: [*filter(None, values)] for name, values in self.fields.items()}
        return {name: "|".join(each) for name, each in given.items() if each and name[0] in "qc"}

    @property
    def is_urgent(self):
        return bool(self.root.xpath("//*[@class='urgent on']//a[starts-with(@href, 'tel:')]"))

    def send(self, language="en", **changes):
        address = f"{self.link}?lang={language}"
        return self._after(self.browser.post(address, self.fields | changes, follow=True))

    def save(self, **changes):
        return self.send(save="1", **changes)

    def press(self, words, **typed):
        """Press the last button with these words, in whichever form it is."""
        *_, button = self.root.xpath("//form//button[contains(., $words)]", words=words)
        [form] = button.xpath("ancestor::form")
        fields = dict(form.form_values()) | typed
        fields |= {button.get("name"): button.get("value")} if button.get("name") else {}
        return self._after(self.browser.post(self.link + form.get("action"), fields, follow=True))

    def follow(self, words):
        [address] = self.root.xpath("//a[contains(., $words)]/@href", words=words)
        return self._after(self.browser.get(self.link + address, follow=True))

    def _after(self, response):
        return Page(response.request["PATH_INFO"], response, browser=self.browser)


@pytest.fixture
def link_to(running, tmp_path):
    """Make a link at a real install, to a form of these questions with one required consent."""

    def register(*items, flags=(), **root):
        (tmp_path / "q.json").write_bytes(questionnaire(*items, **root))
        running.sql("INSERT INTO survey_form (code, title) VALUES ('OWN', 'A test') RETURNING id")
        running.sql(
            "INSERT INTO survey_distribution (form_id, group_id) SELECT f.id, g.id "
            "FROM survey_form f, survey_group g WHERE f.code = 'OWN' RETURNING id"
        )
        running.command("import_questionnaire", "OWN", str(tmp_path / "q.json"), *flags)
        running.post(MESSAGE | {"formCd": "OWN", "srvyNo": "SV1"})
        [notice] = eventually(lambda: running.simulator.alimtalk.messages, "the notice")
        return notice["url"]

    return register
