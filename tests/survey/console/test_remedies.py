"""Failures offers the next step, as the catalogue stands."""

import lxml.html

from survey.models import Distribution, Form, Group
from tests.support.driving import send, work_to_the_end


def offered(operator):
    root = lxml.html.fromstring(operator.get("/admin/failures/").text)
    return root.xpath("//section//a[@class='button default']/text()")


def test_a_missing_form_is_added_distributed_and_then_requeued(simulator, operator):
    send(formCd="NEW")
    work_to_the_end()
    assert offered(operator) == ["Add form NEW"]
    form = Form.objects.create(code="NEW", title="New")
    assert offered(operator) == ["Distribute form NEW"]
    Distribution.objects.create(form=form, group=Group.objects.get(code="ONC"))
    assert offered(operator) == ["Requeue 1"]
    assert "Add form" not in operator.get("/admin/failures/").text


def test_a_form_must_be_distributed_to_the_group_that_lacked_it(simulator, operator):
    form = Form.objects.create(code="NEW", title="New")
    Distribution.objects.create(form=form, group=Group.objects.create(code="ENT"))
    send(formCd="NEW")
    work_to_the_end()
    assert offered(operator) == ["Distribute form NEW"]
    Distribution.objects.create(form=form, group=Group.objects.get(code="ONC"))
    assert offered(operator) == ["Requeue 1"]


def test_a_missing_group_is_added_given_a_form_and_then_requeued(simulator, operator):
    Group.objects.filter(code="ONC").update(code="OLD")
    send()
    work_to_the_end()
    assert offered(operator) == ["Add group ONC"]
    group = Group.objects.create(code="ONC")
    assert offered(operator) == ["Distribute a form to group ONC"]
    Distribution.objects.create(form=Form.objects.get(code="PAIN01"), group=group)
    assert offered(operator) == ["Requeue 1"]
