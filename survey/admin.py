from survey.console import alert_channels, catalogue, follow_ups, members, plans, surveys  # noqa: F401
