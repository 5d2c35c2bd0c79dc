"""Calls to outside services: bounded, retried, behind a breaker and on the record."""
