from dataclasses import replace

import pytest

from config.environment import Environment
from inbox.background import queues
from inbox.topics import TOPICS


def test_each_topic_has_a_queue_with_the_slots_of_its_setting(settings, configure):
    configure(REGISTRATION_SLOTS=7, RESULT_SLOTS=5, NOTICE_SLOTS=3)
    expected = {"registration": 7, "results": 5, "notices": 3, "chores": 2}
    assert queues.slots_by_queue(settings.ENV) == expected


def test_a_new_topic_gets_a_worker(feed, settings):
    assert queues.slots_by_queue(settings.ENV)["toy"] == 1


def test_a_topic_without_slots_is_served_with_the_chores(feed, settings, monkeypatch):
    monkeypatch.setitem(TOPICS, "toy", replace(TOPICS["toy"], slots=lambda env: 0))
    workers = queues.slots_by_queue(settings.ENV)
    serving = [name for name in workers if "toy" in queues.list_served_queues(name, settings.ENV)]
    assert serving == ["chores"]


@pytest.mark.parametrize(
    ("given", "topic", "slots", "each"),
    [
        ({}, "registration", 2, 2),
        ({}, "results", 2, 8),
        ({}, "notices", 2, 16),
        ({"REGISTRATION_SLOTS": 4}, "registration", 4, 1),
        ({"RESULT_SLOTS": 1}, "results", 1, 16),
        ({"NOTICE_SLOTS": 3}, "notices", 3, 10),
        ({"HOSPITAL_URL": "mllp://his:2575"}, "results", 2, 1),
        ({"HOSPITAL_CLIENT": "his.Client"}, "results", 2, 1),
        ({"HOSPITAL_CLIENT": "his.Client"}, "registration", 2, 1),
        ({"NOTICE_PROVIDER": "sms.Gateway"}, "notices", 2, 1),
        ({"NOTICE_PROVIDER": "sms.Gateway", "NOTICE_CALLS": 6}, "notices", 2, 3),
        ({"RESULT_SLOTS": 3, "RESULT_CALLS": 8}, "results", 3, 2),
        ({"RESULT_CALLS": 1}, "results", 1, 1),
    ],
)
def test_a_machine_stays_within_the_limit_on_calls(given, topic, slots, each):
    env = Environment.load(environ=given)
    assert queues.slots_by_queue(env)[topic] == slots
    assert queues.in_hand_per_slot(TOPICS[topic], env) == each
