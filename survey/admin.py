from survey.console import (  # noqa: F401
    alert_channels,
    catalogue,
    declining,
    exporting,
    follow_ups,
    helping,
    members,
    retention_banners,
    setting_time,
    surveys,
    uptake,
)
