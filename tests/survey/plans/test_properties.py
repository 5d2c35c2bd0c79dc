"""Whatever happens to a plan, no time point is notified outside its window, or twice for it."""

import random

import pytest
from django.utils import timezone

from survey.models import Assignment, Notice
from survey.plans import upkeep
from tests.support.driving import notify
from tests.support.plans import ask_about_pain, enrol, let_pass, make_plan, run_chores, status

ROWS = ("a,PAIN01,-1w,5", "b,PAIN01,0d,9", "c,PAIN01,2w,9", "w,PAIN01,1w,,1w,8w")


@pytest.mark.parametrize("seed", range(6))
def test_any_history_keeps_each_notice_within_its_window(simulator, configure, seed):
    configure(NOTICE_MIN_INTERVAL_MINUTES=0, NOTICE_DAILY_LIMIT=0)
    chance, seen = random.Random(seed), set()
    ask_about_pain()
    make_plan(*ROWS)
    enrol(3.3)
    for _ in range(10):
        had_a_link = {
            each.pk for each in open_now() if each.notices.filter(pk=each.schedule.notice_id)
        }
        seen |= set(Notice.objects.values_list("pk", flat=True))
        match chance.choice(["wait", "wait", "move", "change"]):
            case "wait":
                let_pass(chance.uniform(0, 9))
            case "move":
                enrol(chance.uniform(-20, 10))
            case "change":
                make_plan(*chance.sample(ROWS, 3))
                run_chores()

        new = Notice.objects.exclude(pk__in=seen).exclude(accepted_at=None)
        notified = sorted(each.assignment_id for each in new)
        assert notified == sorted({each.pk for each in open_now()} - had_a_link)
        before = status()["timepoints"]
        upkeep._update(Assignment.objects.earliest("pk").subject)
        notify()
        assert status()["timepoints"] == before


def open_now():
    begun = Assignment.objects.filter(due_at__lte=timezone.now())
    return [survey for survey in begun if survey.task.takes_answers]
