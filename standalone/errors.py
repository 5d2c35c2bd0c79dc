from django.core.exceptions import ImproperlyConfigured


class CannotStart(ImproperlyConfigured):
    """A failure that `config.cli` shows as one plain message, without a traceback."""
