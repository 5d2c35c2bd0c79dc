"""Real installs, started with `up`, and a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from testbed.stack import Stack


@pytest.fixture
def stack():
    """Not yet started."""
    with Stack() as stack:
        yield stack


@pytest.fixture(scope="module")
def running():
    with Stack() as stack:
        yield stack.up().with_sample_forms()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)
