"""Trying a profile out without storing anything: what `check_profile` prints."""
