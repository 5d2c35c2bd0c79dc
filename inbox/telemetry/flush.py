from inbox.telemetry import meters, tracing


def send_pending() -> None:
    """Send what is still in memory. For forked processes, which skip exit hooks."""
    tracing.flush()
    meters.batcher.flush()
