"""How things stand, told to people and machines: status, health, alerts and metrics."""
