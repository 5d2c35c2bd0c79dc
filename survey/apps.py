from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class SurveyConfig(AppConfig):
    name = "survey"
    verbose_name = _("Surveys")

    def ready(self) -> None:
        from inbox import retention as ledger_retention
        from inbox import topics
        from inbox.alerts.sources import SOURCES, Source
        from inbox.monitoring import alert_conditions
        from inbox.monitoring.vitals import VITALS
        from survey import checks  # noqa: F401
        from survey.alerting import due, routes, vitals
        from survey.catalogue import faulty_versions
        from survey.follow_up import handling, unsent
        from survey.notices import nhn, overdue, sending  # noqa: F401 (nhn declares causes)
        from survey.patients import concerns
        from survey.privacy import retention
        from survey.repairs import untimed

        topics.register(sending.TOPIC)
        errands = (
            unsent.follow_up_idle_answers,
            handling.free_those_of_former_staff,
            vitals.ChannelWatch(),
        )
        SOURCES.append(Source(routes.all_channels, due.batches, errands))
        VITALS.extend([vitals.follow_ups, vitals.urgent_channels, vitals.alert_links])
        ledger_retention.RULES.append(retention.steps)
        alert_conditions.SOURCES.append(overdue.conditions)
        alert_conditions.SOURCES.append(untimed.conditions)
        alert_conditions.SOURCES.append(faulty_versions.conditions)
        alert_conditions.SOURCES.append(overdue.held_back)
        alert_conditions.SOURCES.append(concerns.conditions)
        post_migrate.connect(_grant_permissions, sender=self)


def _grant_permissions(sender: AppConfig, **kwargs: Any) -> None:
    from inbox.access import permissions

    catalogue = ("form", "group", "distribution")
    changes = [f"{verb}_{model}" for verb in ("add", "change") for model in catalogue]
    deletions = ["delete_distribution", "delete_group"]
    permissions.grant(
        sender,
        viewer=[f"view_{model}" for model in (*catalogue, "assignment", "followup")],
        clinician=["follow_up", "help_to_answer", "record_decline", "record_death"],
        operator=[*changes, *deletions, "void_response", "change_patient", "export_responses"],
    )
