import pytest

from inbox.background import queues


def test_each_topic_has_a_queue_with_the_slots_of_its_setting(settings, configure):
    configure(REGISTRATION_SLOTS=7, RESULT_SLOTS=5, NOTICE_SLOTS=3)
    expected = {"registration": 7, "results": 5, "notices": 3, "chores": 2}
    assert queues.slots_by_queue(settings.ENV) == expected


def test_a_new_topic_gets_a_worker(feed, settings):
    assert queues.slots_by_queue(settings.ENV)["toy"] == 1


@pytest.mark.parametrize("urls", [[], ["json://127.0.0.1"]])
def test_alerts_are_served_by_one_worker_with_or_without_a_channel(settings, configure, urls):
    configure(ALERT_URLS=urls)
    workers = queues.slots_by_queue(settings.ENV)
    serving = [name for name in workers if "alerts" in queues.served_with(name, settings.ENV)]
    assert serving == (["alerts"] if urls else ["chores"])
