from survey.console import (  # noqa: F401
    catalogue,
    declining,
    exporting,
    follow_ups,
    helping,
    setting_time,
    surveys,
    uptake,
)
