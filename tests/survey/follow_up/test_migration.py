"""Follow-ups and drafts that were stored in English, or with a browser's line breaks."""

from importlib import import_module

from django.apps import apps

from survey.follow_up import handling
from survey.models import Draft, FollowUp
from tests.support.follow_ups import page_of
from tests.support.patient import ANSWERS, Page

migration = import_module("survey.migrations.0022_codes_and_line_breaks")


def test_each_outcome_has_a_code():
    assert set(migration.OUTCOMES.values()) == handling.OUTCOMES.keys()


def test_a_stored_follow_up_reads_as_before_in_both_languages(clinician):
    follow_up = FollowUp.objects.create(
        content={
            "urgent": ["The total score: >= 10", "Did you fall?: Yes", "Walking: Something else"],
            "answers": [["Any pain?", "No"], ["Remarks", "Something else"]],
        },
        closing={"outcome": "Reached her: care is arranged", "note": "Seen"},
        taken_at="2026-01-01T00:00Z",
    )
    for _ in range(2):
        migration.store_codes(apps, None)
    assert FollowUp.objects.get().closing == {"outcome": "care_arranged", "note": "Seen"}
    expected = {
        "en": ["The total score: &gt;= 10", "fall?: Yes", "<td>No</td>", "care is arranged"],
        "ko": ["총점: &gt;= 10", "fall?: 예", "<td>아니요</td>", "진료 연계함"],
    }
    for language, words in expected.items():
        page = clinician.get(page_of(follow_up), headers={"Accept-Language": language}).text
        unchanged = ["Walking: Something else", "<td>Something else</td>"]
        assert [each for each in words + unchanged if each not in page] == []


def test_a_stored_drafts_line_breaks_are_no_change_to_its_page(link):
    Page(link).save(**ANSWERS)
    saved = Draft.objects.get().content
    Draft.objects.update(content=saved | {"q5": ["one\r\ntwo "], "q2": ["1", ""], "q0": [""]})
    migration.normalise_drafts(apps, None)
    assert Draft.objects.get().content == saved | {"q5": ["one\ntwo"]}
    first = Page(link)
    Page(link).save(q5="one\ntwo three")
    assert first.save(q5="one\r\ntwo").answers["q5"] == "one\ntwo three"
