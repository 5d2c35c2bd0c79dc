"""Sealing and opening values, without any model."""
