from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in


class LoginsConfig(AppConfig):
    name = "inbox.logins"

    def ready(self) -> None:
        from inbox.logins import sessions

        user_logged_in.connect(sessions.begin)
