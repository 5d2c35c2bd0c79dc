"""Getting alerts to staff. This needs PostgreSQL and a channel, but no broker and no beat."""
