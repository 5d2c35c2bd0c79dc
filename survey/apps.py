from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _

from inbox.phrases import phrase


class SurveyConfig(AppConfig):
    name = "survey"
    verbose_name = _("Surveys")

    def ready(self) -> None:
        from survey import checks  # noqa: F401
        from survey.notices import nhn  # noqa: F401 (it declares causes that the console words)

        _register_background_work()
        _register_urgent_alerts()
        _register_monitors()
        _register_screens()
        post_migrate.connect(_grant_permissions, sender=self)


def _register_background_work() -> None:
    from inbox import topics
    from inbox.background import chores
    from inbox.background.chores import Chore
    from inbox.retention import RULES
    from survey.links import drafts
    from survey.notices import delivery_checks, scheduling, sending
    from survey.patients import survey_updates
    from survey.plans import upkeep
    from survey.privacy import retention
    from survey.reporting.uptake import counting
    from survey.review import digest

    topics.register(sending.TOPIC)
    RULES.append(retention.steps)
    chores.register(
        Chore("survey.queue_notices", scheduling.queue_due_notices, phrase("Queueing notices")),
        Chore("survey.count_uptake", counting.catch_up, phrase("Counting uptake")),
        Chore("survey.discard_drafts", drafts.discard_expired, phrase("Discarding drafts")),
        Chore("survey.catch_up", survey_updates.catch_up, phrase("Updating surveys")),
        Chore("survey.keep_up_plans", upkeep.keep_up, phrase("Keeping plans up to date")),
        Chore("survey.queue_digests", digest.queue, phrase("Queueing digests")),
        Chore(
            "survey.follow_notices",
            delivery_checks.follow_notices,
            phrase("Following notices"),
            queue=sending.TOPIC.name,  # it calls the provider, which must not hold up the sweep
        ),
    )


def _register_urgent_alerts() -> None:
    from inbox.alerts.sources import SOURCES, Source
    from survey.alerting import due, routes, vitals
    from survey.follow_up import handling, unsent
    from survey.review import digest

    errands = (
        unsent.follow_up_idle_answers,
        handling.free_follow_ups_of_former_staff,
        vitals.ChannelWatch(),
    )
    SOURCES.append(Source(routes.all_channels, due.batches, errands))
    SOURCES.append(Source(routes.all_channels, digest.batches))


def _register_monitors() -> None:
    from inbox.monitoring import alert_conditions
    from inbox.monitoring.vitals import VITALS
    from survey.alerting import vitals
    from survey.catalogue import faulty_versions
    from survey.notices import overdue
    from survey.patients import concerns
    from survey.repairs import untimed

    VITALS.extend([vitals.follow_ups, vitals.urgent_channels, vitals.alert_links])
    alert_conditions.SOURCES.extend(
        [
            overdue.conditions,
            untimed.conditions,
            faulty_versions.conditions,
            overdue.limit_conditions,
            concerns.conditions,
        ]
    )


def _register_screens() -> None:
    from django.contrib import admin

    from inbox.console.dashboard import BANNERS
    from survey.console import (
        declining,
        exporting,
        helping,
        patient_actions,
        patients,
        questions,
        record,
        record_links,
        retention_banners,
        reviews,
        setting_time,
        uptake,
    )

    add_screen = admin.site.add_screen  # type: ignore[attr-defined]
    add_screen("concerns", "patients/", patients.list_concerns)
    add_screen("declines_of_survey", "declines/<int:pk>/", declining.show)
    add_screen("export_responses", "export/", exporting.show)
    add_screen("help_to_answer", "help/<int:pk>/", helping.show)
    add_screen("withdraw_consent", "patients/<int:pk>/withdraw/", patient_actions.withdraw_consent)
    add_screen("keep_answer", "keep-answer/<int:pk>/", patient_actions.keep_answer)
    add_screen("patient_action", "patients/<int:pk>/do/<slug:name>/", patient_actions.act)
    add_screen("patient", "patients/<int:pk>/", patients.show)
    add_screen("record", "patients/<int:pk>/record/", record.show)
    add_screen("find_record", "record/", record_links.find)
    add_screen("reviews", "reviews/", reviews.show_list)
    add_screen("close_reviews", "reviews/close/", reviews.close)
    add_screen("set_time", "set-time/<int:pk>/", setting_time.show)
    add_screen("uptake", "uptake/", uptake.show)
    BANNERS.extend([questions.banners, retention_banners.banners, setting_time.banners])


def _grant_permissions(sender: AppConfig, **kwargs: Any) -> None:
    from inbox.access import permissions

    catalogue = ("form", "group", "distribution")
    changes = [f"{verb}_{model}" for verb in ("add", "change") for model in catalogue]
    changes += ["add_plan", "change_plan"]
    deletions = ["delete_distribution", "delete_group"]
    permissions.grant(
        sender,
        viewer=[f"view_{model}" for model in (*catalogue, "assignment", "followup", "plan")],
        clinician=["follow_up", "help_to_answer", "record_decline", "record_death", "read_record"],
        operator=[*changes, *deletions, "void_response", "change_patient", "export_responses"],
    )
