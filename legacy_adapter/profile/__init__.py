"""How one hospital speaks, as data. docs/profiles.md describes the file."""

from legacy_adapter.profile.definition import Profile
from legacy_adapter.profile.loading import WrongProfile, current, their_name

__all__ = ["Profile", "WrongProfile", "current", "their_name"]
