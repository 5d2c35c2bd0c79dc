import pytest

from simulator.patients import send_answers
from survey.models import Form, Notice, Response
from tests.support.driving import age, send, work
from tests.support.patient import ANSWERS, CONSENT, Page, ask
from tests.support.questionnaires import (
    answers_to,
    calculated,
    item,
    limits,
    post_marks,
    scale,
    unit,
    when,
)

THREE = [scale(link_id, 0, 3) for link_id in "abc"]
MOOD = calculated("mood", "%resource.answers().weight().sum()")


@pytest.fixture
def page(link, operator):
    form = Form.objects.get(code="PAIN01")
    post_marks(operator, f"/admin/survey/form/{form.pk}/urgent/", urgent="where=Chest")
    return Page(link)


@pytest.mark.parametrize("urgent", [False, True])
def test_an_urgent_answer_shows_its_warning_for_a_day_and_no_other_advice(page, hospital, urgent):
    thanks = page.send(**ANSWERS | {"q2": "1" if urgent else "0"})
    work()
    assert thanks.is_urgent == hospital.results[1]["urgent"] == urgent
    assert ("close this page" in thanks.words) == ("not read at once" in thanks.words) != urgent
    age(Response.objects.all(), "submitted_at", hours=25)
    assert not Page(page.link).is_urgent


@pytest.mark.parametrize(
    ("meanwhile", "changes"),
    [
        (lambda link: None, {"consent0": []}),
        (lambda link: None, {"q3": ""}),
        (lambda link: send(msgType="CANCEL"), {}),
        (lambda link: send(msgType="SUBMIT"), {}),
        (lambda link: send(mblNo="010-0000-5678"), {}),
        (lambda link: age(Notice.objects.all(), "expires_at", days=30), {}),
        (lambda link: Page(link).send(**ANSWERS | {"q2": "0"}), {}),
    ],
    ids=["no consent", "a fault", "cancelled", "submitted", "revoked", "expired", "answered"],
)
def test_the_contact_shows_though_the_answer_is_not_stored(page, client, meanwhile, changes):
    meanwhile(page.link)
    work()
    assert client.post(page.link, ANSWERS | changes | {"autosave": 1}).json()["urgent"]
    following = page.send(**ANSWERS | changes)
    assert (following.is_urgent, "received" in following.words) == (True, False)
    assert following.save(language="ko").is_urgent


def test_an_urgent_answer_behind_a_blank_question_is_pointed_out_and_still_counts(link):
    hit = item("hit", "boolean", enableWhen=[when("fell", "=", answerBoolean=True)])
    ask(item("fell", "boolean"), hit, urgent=["hit=True"])
    page = Page(link).send(**CONSENT, q1="0")
    assert "leads to them: Question hit" in page.words
    assert page.send().is_urgent


def test_a_number_that_breaks_a_limit_still_counts(link):
    ask(item("fever", "decimal", extension=limits(maxDecimalPlaces=1)), urgent=["fever>=39"])
    assert Page(link).send(q0="39.55").is_urgent


def test_a_calculated_flag_counts_if_no_blank_could_lower_it(link):
    either = " or ".join(f"{answers_to(each)}.weight() > 0" for each in "ab")
    ask(*THREE, calculated("risk", either, "boolean"), urgent=["risk=true"])
    assert [Page(link).send(**CONSENT, q0=text).is_urgent for text in "01"] == [False, True]


def test_an_urgent_answer_among_too_many_still_counts(link):
    ask(scale("a", 0, 0, 0, repeats=True, extension=limits(maxOccurs=1)), urgent=["a=c2"])
    assert Page(link).send(q0=["0", "2"]).is_urgent


@pytest.mark.parametrize(
    ("items", "mark", "calm", "urgent"),
    [
        ([item("pain", "integer")], "pain>=8", ["7"], ["8"]),
        ([item("oxygen", "quantity", extension=[unit("%")])], "oxygen<90", ["90"], ["89.5"]),
        ([item("oxygen", "integer"), item("a", "text")], "oxygen<200", ["", "x"], ["1", "x"]),
        (THREE, "score>=6", ["1", "0", "0"], ["1", "1", "0"]),
        (THREE, "score>=6", ["1", "0"], ["1", "1"]),
        ([*THREE, MOOD], "mood>5", ["1", "0"], ["1", "1"]),
        ([*THREE, MOOD], "mood<=3", ["0"], ["0", "0"]),
    ],
    ids=["number", "quantity", "blank", "total", "absent total", "absent score", "low score"],
)
def test_a_threshold_makes_a_number_or_a_score_urgent(link, client, items, mark, calm, urgent):
    def fields(texts):
        return CONSENT | {f"q{position}": text for position, text in enumerate(texts)}

    ask(*items, urgent=[mark])
    said = [
        client.post(link, fields(each) | {"autosave": 1}).json()["urgent"]
        for each in (calm, urgent)
    ]
    assert said == [False, True]
    send_answers(client, link, fields(urgent))
    assert Response.objects.get().content["urgent"]
