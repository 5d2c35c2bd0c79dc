from legacy_adapter.console import correcting, importing, reconciling, refusals  # noqa: F401
