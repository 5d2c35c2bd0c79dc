"""Mending what did not come in as it should."""
