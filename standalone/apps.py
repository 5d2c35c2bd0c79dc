from functools import partial

from django.apps import AppConfig


class StandaloneConfig(AppConfig):
    name = "standalone"

    def ready(self) -> None:
        from inbox.console.dashboard import BANNERS
        from inbox.monitoring.vitals import VITALS
        from standalone.backups import state

        VITALS.extend(partial(state.measure, part) for part in state.FAILING)
        BANNERS.append(state.banners)
