"""Nothing that a person reads is left in English, and a new language needs only its catalogue."""

import gettext
import os
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from string import Formatter

import pytest
from django.template.base import Lexer, TokenType

from config.languages import SHIPPED

ROOT = Path(__file__).parents[2]
SOURCE = ["config", "inbox", "legacy_adapter", "standalone", "survey", "templates"]
COMPILED = sorted(SHIPPED.glob("*/LC_MESSAGES/django.mo"))
SAME_IN_ANY_LANGUAGE = re.compile(r"Survey Inbox|\bms\b")


@pytest.fixture
def bare_checkout(tmp_path):
    """The catalogues and their tool, without the apps, whose messages take seconds to extract."""
    if not shutil.which("xgettext"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("GNU gettext is not on PATH.")
    copy_source("config", tmp_path)
    return tmp_path


@pytest.fixture
def checkout(bare_checkout):
    for name in SOURCE:
        copy_source(name, bare_checkout)
    return bare_checkout


def copy_source(name, into):
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / name, into / name, ignore=no_caches, dirs_exist_ok=True)


def update(checkout, *locales):
    command = [sys.executable, "-m", "config.catalogues", *locales]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True)


def messages_in(compiled):
    with compiled.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


@pytest.mark.live
def test_every_message_is_translated_and_compiled(checkout):
    run = update(checkout)
    assert run.returncode == 0, run.stderr
    assert COMPILED
    for compiled in COMPILED:
        made_anew = checkout / compiled.relative_to(ROOT)
        assert messages_in(made_anew) == messages_in(compiled), "Run bin/catalogues."


def test_an_untranslated_message_fails(bare_checkout):
    (bare_checkout / "new.py").write_text('phrase("Nobody has translated this.")\n')
    run = update(bare_checkout)
    assert run.returncode == 1
    assert "untranslated" in run.stderr


def placeholders(text):
    braced = {name for _, name, _, _ in Formatter().parse(text) if name}
    return braced | set(re.findall(r"%\((\w+)\)s", text))


@pytest.mark.parametrize("compiled", COMPILED, ids=lambda path: path.parts[-3])
def test_a_translation_has_the_values_of_its_english(compiled):
    wrong = {
        key: text
        for key, text in messages_in(compiled).items()
        for english in [key if isinstance(key, str) else key[0]]
        if (placeholders(text) ^ placeholders(english)) - {"count", "n"}
    }
    assert wrong == {}


class Words(HTMLParser):
    SPOKEN = ("alt", "aria-label", "placeholder", "title")

    def __init__(self, html):
        super().__init__()
        self.texts = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        is_button = tag == "input" and ("type", "submit") in attrs
        self.texts += [text for name, text in attrs if name in self.SPOKEN + ("value",) * is_button]

    def handle_data(self, data):
        self.texts.append(data)


def unmarked_words(template):
    marked = r"{% blocktranslate.*?{% endblocktranslate %}"
    tokens = Lexer(re.sub(marked, "", template, flags=re.DOTALL)).tokenize()
    html = "".join(token.contents for token in tokens if token.token_type == TokenType.TEXT)
    return re.findall(r"[^\W\d_]{2,}", SAME_IN_ANY_LANGUAGE.sub("", " ".join(Words(html).texts)))


def test_the_search_for_unmarked_words_finds_them():
    template = '<p title="Hint">{% translate "Yes" %} or {{ no }}</p><input type=submit value=Go>'
    assert unmarked_words(template) == ["Hint", "or", "Go"]


def test_no_template_has_words_of_its_own():
    found = {path.name: unmarked_words(path.read_text()) for path in ROOT.glob("templates/**/*.*")}
    assert len(found) > 50
    assert {name: words for name, words in found.items() if words} == {}


def test_english_has_no_plurals_in_brackets():
    catalogue = (SHIPPED / "ko/LC_MESSAGES/django.po").read_text()
    assert re.findall(r"\w+\(e?s\)", catalogue) == []


def shell(home, code, **settings):
    environment = os.environ | {"SURVEY_INBOX_HOME": str(home), **settings}
    command = [sys.executable, "-m", "config", "shell", "--no-imports", "--command", code]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)


@pytest.mark.live
def test_the_web_can_word_every_code(tmp_path):
    declared = {
        code
        for name in SOURCE
        for module in (ROOT / name).rglob("*.py")
        for code in re.findall(r'\bcoded\(\s*"(\w+)"', module.read_text())
    }
    known = shell(tmp_path, "import config.urls, inbox.phrases as p; print(*p._english_by_code)")
    assert set(known.stdout.split()) == declared


@pytest.mark.live
def test_a_catalogue_in_the_home_is_a_new_language(bare_checkout, tmp_path_factory):
    (bare_checkout / "new.py").write_text('phrase("This is over.")\ngettext("Language")\n')
    update(bare_checkout, "ja")
    catalogue = bare_checkout / "config/locale/ja/LC_MESSAGES/django.po"
    text = catalogue.read_text()
    for english, japanese in [("This is over.", "解消しました。"), ("Language", "言語")]:
        text = text.replace(f'"{english}"\nmsgstr ""', f'"{english}"\nmsgstr "{japanese}"')
    catalogue.write_text(text)
    update(bare_checkout)
    home = tmp_path_factory.mktemp("home")
    shutil.copytree(catalogue.parents[1], home / "locale/ja")

    code = """
from django.test import Client
from inbox.phrases import for_alerts
print(for_alerts("This is over."))
print(Client().get("/admin/login/", headers={"Accept-Language": "ja"}).text)
"""
    printed = shell(home, code, ALERT_LANGUAGE="ja").stdout
    assert printed.startswith("解消しました。")
    assert 'aria-label="言語"' in printed


def test_a_language_without_a_catalogue_stops_the_start(tmp_path):
    run = shell(tmp_path, "", HOSPITAL_LANGUAGE="ja")
    assert run.stderr == "The setting HOSPITAL_LANGUAGE is wrong: choose one of en, ko.\n"
