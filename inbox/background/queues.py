"""Each queue has processes of its own, so that one hung service holds up no other work."""

from inbox.topics import TOPICS, Settings, Topic

CHORES = "chores"
CHORE_SLOTS = 2  # the sweep goes on during the daily purge


def slots_by_queue(env: Settings) -> dict[str, int]:
    """The queues that get a worker, and how many processes each has."""
    slots = {name: _slots(topic, env) for name, topic in TOPICS.items()}
    return {name: count for name, count in slots.items() if count} | {CHORES: CHORE_SLOTS}


def in_hand_per_slot(topic: Topic, env: Settings) -> int:
    """Share out the topic's limit on calls, rounding down so that the machine stays within it."""
    return max(1, topic.calls(env) // max(1, _slots(topic, env)))


def _slots(topic: Topic, env: Settings) -> int:
    slots, calls = topic.slots(env), topic.calls(env)
    return min(slots, calls) if calls else slots


def list_served_queues(queue: str, env: Settings) -> list[str]:
    """The queues that one worker reads. The chores' worker also reads those without slots."""
    if queue != CHORES:
        return [queue]
    return [CHORES, *(name for name, topic in TOPICS.items() if not topic.slots(env))]
