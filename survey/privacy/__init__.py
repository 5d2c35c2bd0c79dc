"""Forgetting patients: on request, and when their data has been kept long enough."""
