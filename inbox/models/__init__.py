from inbox.models.keys import IdempotencyKey, KeyInUse
from inbox.models.message import Attempt, Box, InboxMessage, Message, OutboxEntry, Status
from inbox.models.operations import Alarm, AuditEntry, Breaker, Heartbeat, Pause, Tally
from inbox.models.roles import Role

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
    "Role",
    "Status",
    "Tally",
]
