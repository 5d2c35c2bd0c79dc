class CannotStart(Exception):
    """`config.cli` shows it as one plain message, without a traceback."""
