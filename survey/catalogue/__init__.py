"""The forms and groups that messages may name."""
