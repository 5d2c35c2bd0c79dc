"""The screens know a row only through its topic, so they show one that is no survey's."""

import re

import pytest

from inbox.errors import BusinessError
from tests.support.driving import command, work_to_the_end

INBOX = "/admin/inbox/inboxmessage/"


@pytest.fixture
def dead(feed):
    feed.errors["a parcel"] = BusinessError("Nobody is at home")
    message = feed.add("door-7", "a parcel")
    work_to_the_end()
    return message


@pytest.mark.parametrize(
    "address", [INBOX, "/admin/failures/", "/admin/timeline/door-7/", "/admin/act/requeue/?id={id}"]
)
def test_each_screen_shows_it(operator, dead, address):
    assert "Nobody is at home" in operator.get(address.format(id=dead)).text


def test_another_feeds_row_is_found_by_its_id(operator, dead):
    assert operator.post("/admin/search/", {"term": f"#{dead}"}).url == "/admin/timeline/door-7/"


def test_another_feeds_row_is_exported_and_revealed(operator, dead):
    export = operator.post(INBOX, {"action": "export", "_selected_action": dead})
    assert b"Nobody is at home" in export.getvalue()
    page = operator.post("/admin/timeline/door-7/reveal/", {"reason": "A test"})
    assert "<pre>a parcel</pre>" in page.text


def test_a_subject_may_hold_any_character(operator, feed):
    message = feed.add("ward 3:a.b/병동?", "a parcel")
    command("inbox_give_up", message, "--reason", "A test")
    [link] = re.findall(
        r'href="(/admin/timeline/[^"]+)"', operator.get("/admin/inbox/auditentry/").text
    )
    assert "An operator gave up on it" in operator.get(link).text
    assert "a parcel" in operator.post(f"{link}reveal/", {"reason": "A test"}).text
