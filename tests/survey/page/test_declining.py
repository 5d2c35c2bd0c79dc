"""A second tap must not undo the first."""

import pytest

from tests.support.patient import Page, decline


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        (["decline_all"], "We will send you no more survey messages."),
        (["decline_survey"], "You have declined this survey."),
        (["decline_all", "lift_all"], "You will get survey messages from this hospital again."),
    ],
)
def test_the_page_after_a_choice_says_what_stands_and_has_no_button(link, choices, words):
    *_, page = (decline(link, choice) for choice in choices)
    assert (words in page.words, page.root.xpath("//button")) == (True, [])


def test_what_undoes_a_choice_is_folded_away(link, client):
    decline(link, "decline_survey")
    [query] = decline(link, "decline_all").root.xpath("//a[contains(., 'change my')]/@href")
    root = Page(link, client.get(link + query)).root
    assert root.xpath("//details[not(@open)]/button/@value") == ["lift_survey", "lift_all"]
    assert len(root.xpath("//button")) == 2
