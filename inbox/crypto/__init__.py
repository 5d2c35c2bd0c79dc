"""Sealing and opening values. It knows no model."""
