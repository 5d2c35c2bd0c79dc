"""Keeping the requests that were refused, since the hospital may never send them again."""
