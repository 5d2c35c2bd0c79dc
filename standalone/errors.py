from django.core.management import CommandError


class CannotStart(CommandError):
    """Shown as one plain message, without a traceback."""
