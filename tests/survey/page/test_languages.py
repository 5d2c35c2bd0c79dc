"""Which language the page speaks."""

import subprocess
from unittest.mock import patch

import pytest
from django.db import OperationalError
from django.utils import translation

from config import languages
from inbox.models import AuditEntry
from survey.links import tokens
from tests.support.patient import ANSWERS, Page, helped_link, render
from tests.support.questionnaires import item, limits, translated

CATALOGUE = r"""
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\n"

msgctxt "patient"
msgid "Send my answers"
msgstr "Send in {locale}"

msgctxt "patient"
msgid "Not saved: an answer is too long."
msgstr "It is \"too long\""
"""


@pytest.fixture
def add_catalogues(settings, tmp_path):
    def add(*locales):
        for locale in locales:
            folder = tmp_path / locale / "LC_MESSAGES"
            folder.mkdir(parents=True)
            compiling = ["msgfmt", "--output-file", folder / "django.mo", "-"]
            subprocess.run(compiling, input=CATALOGUE.format(locale=locale).encode(), check=True)
        settings.LOCALE_PATHS = [tmp_path, *settings.LOCALE_PATHS]
        settings.LANGUAGES = languages.find_languages(settings.LOCALE_PATHS)

    return add


def open_with(wish, *items, **how):
    return render(*items or [item("q", "text")], wish=wish, **how)


def switch(page):
    return page.root.xpath("//header/*[@lang]/text()")


@pytest.mark.parametrize(
    ("wish", "tag"),
    [
        ("", "ko"),
        ("fr, *;q=0.5", "ko"),
        ("fr, EN-GB;q=0.5", "en"),
        ("ko;q=0.4, en ; q=0.9", "en"),
        ("en, ko", "en"),
        ("ko-KR, en;q=0.9", "ko"),
        ("en;q=high", "ko"),
        (";;, =, en", "en"),
    ],
)
def test_the_browsers_best_wish_is_granted_or_else_korean(wish, tag):
    page = open_with(wish)
    assert (page.root.get("lang"), page.root.get("dir")) == (tag, "ltr")
    assert {"ko": "바로 확인하지 못합니다", "en": "not read at once"}[tag] in page.words


@pytest.mark.parametrize(("chosen", "tag"), [("ko", "ko"), ("fr", "en"), ("%00", "en")])
def test_the_switch_wins_over_the_browser_if_its_language_is_offered(chosen, tag):
    assert open_with("en", query=f"?lang={chosen}").root.get("lang") == tag


def test_the_consoles_language_cookie_is_ignored(client, link, settings):
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "en"
    assert "답변 보내기" in client.get(link).text


def test_korean_does_not_stay_active_after_the_response(client, link):
    assert "답변 보내기" in client.get(link).text
    assert translation.get_language() == "en"


def test_the_script_is_answered_in_her_language(client, link):
    state = client.post(link, ANSWERS | {"autosave": 1}).json()
    assert state["status"] == "지금까지의 답변을 저장했습니다. 아직 보내지는 않았습니다."
    assert state["progress"]["words"] == "5개 중 5개 답함"


def test_the_page_speaks_korean_while_the_database_is_away(client, link):
    with patch.object(tokens, "find", side_effect=OperationalError):
        page = client.post(link, ANSWERS)
    assert "답변이 저장되었는지 확인하지 못했습니다." in page.text


def test_a_shared_device_says_in_korean_when_it_clears_itself(link, clinician):
    assert "10분 동안 화면을 만지지 않으면" in Page(helped_link(clinician), language="ko").words


def test_declining_in_korean_is_recorded_in_english(client, link):
    page = client.post(f"{link}?decline", {"choice": "decline_all"}, follow=True)
    assert "앞으로 설문 메시지를 보내지 않습니다." in page.text
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.origin, entry.action) == ("the patient", "her page", "decline")


@pytest.mark.parametrize(
    ("longest", "language", "words"),
    [(1, "en", "Up to 1 character."), (2, "en", "Up to 2 characters."), (1, "ko", "1자 이내.")],
)
def test_a_limit_takes_the_plural_of_its_number(longest, language, words):
    assert words in open_with(language, item("q", "string", maxLength=longest)).words


def test_a_fault_is_worded_in_korean():
    question = item("q", "integer", extension=limits(minValue=0, maxValue=7))
    page = open_with("ko", question, typed={"q0": "9"})
    assert "범위 안에서 적어 주세요. 0부터 7까지." in page.words


def test_a_language_with_a_catalogue_is_offered_and_chosen(add_catalogues):
    add_catalogues("ja")
    assert switch(open_with("en")) == ["한국어", "日本語"]
    page = open_with("ja-JP, en;q=0.5")
    assert (page.root.get("lang"), "Send in ja" in page.words) == ("ja", True)


def test_what_a_catalogue_lacks_is_english(add_catalogues):
    add_catalogues("ja")
    assert "Save and finish later" in open_with("ja").words


def test_a_browsers_region_finds_its_script(add_catalogues):
    add_catalogues("zh_Hans", "zh_Hant")
    assert "Send in zh_Hant" in open_with("zh-TW").words


def test_a_language_of_both_the_file_and_a_catalogue_is_offered_once(add_catalogues):
    add_catalogues("pt_BR")
    question = item("q", "text", _text=translated(pt="Dormiu bem?"))
    assert len(switch(open_with("en", question))) == 2
    words = open_with("pt", question).words
    assert ("Send in pt_BR" in words, "Dormiu bem?" in words) == (True, True)


def test_a_quotation_mark_in_a_catalogue_reaches_the_script(add_catalogues):
    add_catalogues("ja")
    assert open_with("ja").root.forms[0].get("data-status413") == 'It is "too long"'


@pytest.mark.parametrize(("locales", "of_page"), [(["ar"], "rtl"), ([], "ltr")])
def test_the_page_and_each_question_run_as_their_language_does(add_catalogues, locales, of_page):
    add_catalogues(*locales)
    questions = [item("a", "text", _text=translated(ar="كيف")), item("b", "text")]
    root = open_with("ar", *questions, root={"language": "en"}).root
    assert root.get("dir") == of_page
    assert root.xpath("//label/span/@dir") == ["rtl", "ltr"]
