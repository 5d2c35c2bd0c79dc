from inbox.models.keys import IdempotencyKey, KeyInUse
from inbox.models.message import Attempt, Box, InboxMessage, Message, OutboxEntry, Status
from inbox.models.operations import Alarm, AuditEntry, Breaker, Heartbeat, Pause, Tally

__all__ = [
    "Alarm",
    "Attempt",
    "AuditEntry",
    "Box",
    "Breaker",
    "Heartbeat",
    "IdempotencyKey",
    "InboxMessage",
    "KeyInUse",
    "Message",
    "OutboxEntry",
    "Pause",
    "Status",
    "Tally",
]
