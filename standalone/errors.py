from django.core.exceptions import ImproperlyConfigured


class CannotStart(ImproperlyConfigured):
    """`config.cli` shows it as one plain message, without a traceback."""
