"""The manual keeps up with the code."""

import re
from pathlib import Path

import pytest
from django.apps import apps

from config.environment import Environment
from config.version import VERSION

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def text_of(page):
    return (ROOT / page).read_text()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_setting_is_in_it():
    documented = set(re.findall(r"`([A-Z_]+)`", text_of("docs/settings.md")))
    assert set(Environment.model_fields) - documented == set()


def test_every_table_is_in_it():
    labels = ("inbox", "survey", "legacy_adapter", "logins")
    ours = [model for app in labels for model in apps.get_app_config(app).get_models()]
    tables = {model.__name__ for model in ours if not model._meta.proxy}
    assert tables - set(re.findall(r"\w+", text_of("docs/data.md"))) == set()


def test_the_changelog_starts_with_this_version():
    assert re.search(r"^## (.*)", text_of("CHANGELOG.md"), re.MULTILINE)[1] == VERSION


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_and_the_files_that_it_names_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
    assert all((page.parent / path).exists() for path in re.findall(r'src="(.*?)"', text))
    named = re.findall(r"`(\w+/[\w/]*(?:\.py|\.html|\.po|/))`", text)
    assert [path for path in named if not (ROOT / path).exists()] == []
