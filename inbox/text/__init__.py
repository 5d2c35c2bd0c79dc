"""Turning what others send into text."""
