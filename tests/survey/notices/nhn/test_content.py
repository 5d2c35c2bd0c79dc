"""What reaches a patient who has no KakaoTalk."""

import pytest

from survey.models import Form, Notice
from survey.notices.nhn import content
from survey.notices.provider import Outgoing
from survey.patients import names
from tests.support.driving import NAME, notify, send
from tests.survey.notices.polling import follow

AT_HOME, ABROAD = "010-0000-8888", "+1 202 555 8888"


def received(simulator, number, title="Pain", name=NAME):
    Form.objects.update(message_title=title)
    send(mblNo=number, patNm=name)
    notify()
    return [each["content"] for each in simulator.alimtalk.on_phones()]


def link(settings):
    return f"{settings.PUBLIC_URL}/s/{Notice.objects.get().token}"


def test_the_lms_has_the_templates_words(simulator, settings):
    [text] = received(simulator, AT_HOME)
    assert text == f"홍*동, your hospital asks you to answer “Pain”.\n{link(settings)}"


@pytest.mark.parametrize(
    ("name", "title", "greeted", "shown"),
    [
        (NAME, "통증 👩‍⚕️ 설문 ❤️", "홍*동", "통증 설문"),
        (f"{NAME}🙂", "Pain 🙂", "홍**", "Pain"),
        ("🙂", "Pain 🙂", "고객", "Pain"),
        ("Éva", "Qualité", "E**", "Qualite"),
        ("박똠뷁", "똠 설문", "고객", "? 설문"),
    ],
)
def test_letters_outside_euc_kr_are_left_out_of_the_lms(name, title, greeted, shown):
    notice = Outgoing("id", "key", "+821000008888", names.masked(name), title, "https://link")
    text = content.fallback(notice)["resendContent"]
    assert text == f"{greeted}님, 설문에 답해 주세요.\n{shown}\nhttps://link"


def test_such_letters_do_not_fail_the_lms(simulator, settings):
    [text] = received(simulator, AT_HOME, "똠 설문 ❤️", "박똠뷁")
    assert text == f"고객님, 설문에 답해 주세요.\n? 설문\n{link(settings)}"


def test_alimtalk_itself_keeps_every_letter(simulator):
    [text] = received(simulator, "010-0000-1234", "Pain 🙂", "박똠뷁")
    assert text == "박*뷁, your hospital asks you to answer “Pain 🙂”."


def test_a_foreign_sms_keeps_its_whole_link(simulator, settings):
    [text] = received(simulator, ABROAD, "🙂 지난 일주일 동안의 통증 " * 5)
    assert text.startswith(f"{link(settings)}\n지난 일주일")
    assert follow(simulator).note.endswith("delivered by SMS.")


def test_a_link_too_long_for_an_sms_is_not_sent_cut(simulator, settings):
    settings.PUBLIC_URL = f"https://{'long.' * 12}example"
    assert received(simulator, ABROAD) == []
    assert follow(simulator).state == "FAILED"
