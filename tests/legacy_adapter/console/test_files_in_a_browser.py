"""The import's progress bar, in Chromium."""

from playwright.sync_api import expect

from legacy_adapter.repairs.files.importing import SURVEYS_PER_PART
from tests.support.files import as_csv, dispatch

PASSWORD = "correct horse battery"
PREPARE = f"""
from django.contrib.auth.models import User
from inbox.models import Pause
User.objects.create_superuser("importer", password={PASSWORD!r})
Pause.objects.create(topic="registration")
"""


def test_an_import_that_breaks_off_says_how_far_it_got_and_can_be_finished(
    running, new_page, tmp_path
):
    def preview():
        page.goto(f"{running.url}/admin/import-dispatches/")
        page.get_by_label("File").set_input_files(file)
        page.get_by_role("button", name="Preview").click()
        expect(page.get_by_text("will be messaged")).to_be_visible()
        page.get_by_label("I have checked each doubt").check()

    running.command("shell", "--command", PREPARE)
    doubtful = ["S-short", "777", "PAIN01"]
    file = tmp_path / "list.csv"
    file.write_bytes(as_csv(*map(dispatch, range(SURVEYS_PER_PART)), doubtful))
    page = new_page()
    page.goto(running.url)
    page.get_by_label("Username").fill("importer")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Log in").click()

    preview()
    page.route("**/import-dispatches/", lambda second: second.abort(), times=1)
    page.route("**/import-dispatches/", lambda first: first.continue_(), times=1)
    page.get_by_role("button", name="Import").dblclick()
    expect(page.get_by_role("status")).to_contain_text(f"At least {SURVEYS_PER_PART} rows")
    expect(page.locator("progress")).to_have_js_property("value", SURVEYS_PER_PART)

    preview()
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("status")).to_have_text("1 row was imported.")
    assert running.rows("RECEIVED") == SURVEYS_PER_PART + 1
