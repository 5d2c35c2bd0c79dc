from survey.console import (  # noqa: F401
    catalogue,
    declining,
    exporting,
    follow_ups,
    helping,
    retention_banners,
    setting_time,
    surveys,
    uptake,
)
