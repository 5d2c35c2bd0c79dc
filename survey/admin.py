from survey.console import alert_channels, catalogue, follow_ups, members, surveys  # noqa: F401
