from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class LegacyAdapterConfig(AppConfig):
    name = "legacy_adapter"
    verbose_name = _("Hospital")

    def ready(self) -> None:
        from inbox import retention as ledger_retention
        from inbox import topics
        from inbox.monitoring import alert_conditions
        from inbox.phrases import phrase
        from legacy_adapter import checks  # noqa: F401
        from legacy_adapter.intake import handler
        from legacy_adapter.outbound import results
        from legacy_adapter.repairs.refused import alerting, erasure, retention
        from survey.privacy.erasure import ELSEWHERE

        topics.register(handler.TOPIC)
        topics.register(results.TOPIC)
        ledger_retention.RULES.append(retention.steps)
        alert_conditions.SOURCES.append(alerting.conditions)
        ELSEWHERE[phrase("refused requests")] = erasure.erase
