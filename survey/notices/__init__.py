"""Notices: the messages that bring patients the links to their surveys."""
