"""Requests that were refused: the hospital may never send them again, so the latest are kept."""
