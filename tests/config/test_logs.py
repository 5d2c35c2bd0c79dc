import logging

import pytest

from config.logs import JsonFormatter, TextFormatter

pytestmark = pytest.mark.parametrize("formatter", [JsonFormatter(), TextFormatter()])


def record(logger, message, *arguments, error=None):
    exc_info = error and (type(error), error, None)
    return logging.LogRecord(logger, logging.ERROR, "", 0, message, arguments, exc_info)


@pytest.mark.parametrize("path", ["/s/SECRET", "/api/legacy/surveys/SECRET/response"])
def test_a_token_or_a_surveys_number_is_cut_from_a_path(formatter, path):
    line = formatter.format(record("django.request", "Server Error: %s", path))
    assert ("Server Error: /" in line, "SECRET" in line) == (True, False)


def test_an_exception_shows_its_type_and_not_its_words(formatter):
    error = ValueError("SECRET")
    line = formatter.format(record("celery.app.trace", "Task raised %r", error, error=error))
    assert ("ValueError" in line, "SECRET" in line) == (True, False)


def test_a_senders_text_cannot_forge_a_line(formatter):
    assert "\n" not in formatter.format(record("inbox", "Form %s", "X\n09:00:00 INFO COMPLETED"))
