from tests.legacy_adapter.profile.samples import route, stored

__all__ = ["route", "stored"]
