from survey.console import catalogue, surveys  # noqa: F401
