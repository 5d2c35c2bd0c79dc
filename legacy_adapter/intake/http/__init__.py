"""The hospital's HTTP routes."""
