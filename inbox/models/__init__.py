from inbox.models.alerts import ChannelState, Delivery, TechnicalAlert
from inbox.models.audit import AuditEntry, AuditLink
from inbox.models.keys import IdempotencyKey, KeyInUse
from inbox.models.message import Attempt, Box, InboxMessage, Message, OutboxEntry, Status
from inbox.models.operations import Alarm, Breaker, Heartbeat, Pace, Pause, Tally
from inbox.models.restores import CopyMark, Restore
from inbox.models.roles import Role

__all__ = [
    "Alarm",
    "Attempt",
    "AuditEntry",
    "AuditLink",
    "Box",
    "Breaker",
    "ChannelState",
    "CopyMark",
    "Delivery",
    "Heartbeat",
    "IdempotencyKey",
    "InboxMessage",
    "KeyInUse",
    "Message",
    "OutboxEntry",
    "Pace",
    "Pause",
    "Restore",
    "Role",
    "Status",
    "Tally",
    "TechnicalAlert",
]
