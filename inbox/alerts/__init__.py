"""Getting alerts to staff. It needs PostgreSQL and a channel, and neither a broker nor a beat."""
