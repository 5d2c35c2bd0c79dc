"""The drill that kills and freezes the primary of deploy/failover/. See docs/failures.md."""
