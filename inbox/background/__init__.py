"""How work gets off the request's thread: queues, tasks, chores and batched writes."""
