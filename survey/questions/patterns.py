"""Regular expressions from a questionnaire's file, run in linear time."""

from functools import lru_cache

from pydantic_core import SchemaError, SchemaValidator, core_schema

from inbox.phrases import phrase


def is_found(pattern: str, text: str) -> bool:
    """Search the text. Raises ValueError if the pattern needs backtracking, as look-aheads do."""
    return _compiled(pattern).isinstance_python(text)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> SchemaValidator:
    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex"))
    except SchemaError:
        raise ValueError(phrase("a regular expression cannot be used")) from None
