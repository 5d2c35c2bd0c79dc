"""Each queue has processes of its own, so that one hung service holds up no other work."""

from inbox.topics import TOPICS, Settings

CHORES = "chores"
CHORE_SLOTS = 2  # the sweep goes on during the daily purge


def slots_by_queue(env: Settings) -> dict[str, int]:
    """The queues that get a worker, and how many processes each has."""
    slots = {name: topic.slots(env) for name, topic in TOPICS.items()}
    return {name: count for name, count in slots.items() if count} | {CHORES: CHORE_SLOTS}


def served_with(queue: str, env: Settings) -> list[str]:
    """A topic without slots may still have rows, so the chores' worker takes its queue too."""
    if queue != CHORES:
        return [queue]
    return [CHORES, *(name for name, topic in TOPICS.items() if not topic.slots(env))]
