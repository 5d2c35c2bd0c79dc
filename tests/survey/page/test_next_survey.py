import pytest
from django.test import Client

from survey.models import Response
from tests.support.driving import notify, send
from tests.support.lives import BORN, OLD, OTHER_NUMBER, sent
from tests.support.patient import ANSWERS, Forgetful, Page

QUESTIONS = {name: value for name, value in ANSWERS.items() if name != "consent0"}
NEXT = "Go on to the next survey"


@pytest.mark.parametrize("browser", [Client, Forgetful])
def test_her_surveys_follow_one_another_after_one_check_and_one_tick(
    link, simulator, configure, browser
):
    configure(NOTICE_DAILY_LIMIT=2)  # so the third has had no notice
    for number in ("S-2", "S-3"):
        send(srvyDrawupNo=number, srvyNo="SV1", birthDt=BORN)
    notify()
    page = Page(link, browser=browser()).press("Continue", birthDt=BORN).send(**ANSWERS)
    assert "2 more surveys" in page.words
    for _ in range(2):
        page = page.press(NEXT)
        assert (page.answers, "ticked here too" in page.words) == ({"consent0": "yes"}, True)
        page = page.send(**QUESTIONS)
    assert (NEXT in page.words, Response.objects.count()) == (False, 3)
    assert sent(simulator) == [("S-1", OLD), ("S-2", OLD)]


def test_a_consent_in_other_words_is_asked_again(link, hospital):
    hospital.consents["SV2"] = [hospital.consents["SV1"][0] | {"text": "Other words."}]
    send(srvyDrawupNo="S-2", srvyNo="SV2")
    notify()
    page = Page(link).send(**ANSWERS).press(NEXT)
    assert ("Other words." in page.words, page.answers) == (True, {})


@pytest.mark.parametrize(
    "other", [{"sendYn": "N"}, {"sendDtm": "2090-01-01"}, {"patno": OTHER_NUMBER}]
)
def test_only_her_own_that_are_due_follow(link, other):
    send(srvyDrawupNo="S-2", birthDt=BORN, **other)
    send(birthDt=BORN)
    notify()
    assert NEXT not in Page(link).press("Continue", birthDt=BORN).send(**ANSWERS).words


def test_without_a_birth_date_only_her_browser_goes_on_and_only_to_what_her_phone_has(
    link, configure
):
    configure(NOTICE_DAILY_LIMIT=2)
    for number in ("S-2", "S-3"):
        send(srvyDrawupNo=number)
    notify()
    assert "1 more survey " in Page(link).send(**ANSWERS).words
    assert "more survey" not in Page(link, browser=Client()).words
    assert Client().post(f"{link}?next")["Location"].startswith("?")


def test_a_carer_is_still_the_one_who_answers(link):
    send(srvyDrawupNo="S-2", srvyNo="SV1")
    notify()
    Page(link).send(**ANSWERS, proxy="yes").press("Go on to the next survey").send(**ANSWERS)
    assert [each.content["entered_by"] for each in Response.objects.all()] == ["proxy"] * 2
