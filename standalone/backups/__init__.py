"""The backups that `up` makes of its private PostgreSQL. docs/backups.md describes them."""
