from django.apps import AppConfig


class LegacyAdapterConfig(AppConfig):
    name = "legacy_adapter"

    def ready(self) -> None:
        from inbox import topics
        from legacy_adapter import checks, handler, results  # noqa: F401

        topics.register(handler.TOPIC)
        topics.register(results.TOPIC)
