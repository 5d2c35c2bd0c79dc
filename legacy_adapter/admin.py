from legacy_adapter.console import refusals  # noqa: F401
