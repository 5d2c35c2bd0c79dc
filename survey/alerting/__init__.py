"""Calling the right people to a follow-up, again and again until it is closed."""
