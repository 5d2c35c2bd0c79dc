"""Reading settings from a file or the environment, so that none is passed over in silence.

pydantic-settings was tried for this: it skips a line that it cannot parse, and it cuts a key such
as `kept${x}` short, both without an error.
"""

import io
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from dotenv.parser import Binding, parse_stream

TRACING_PREFIX = "OTEL_"  # OpenTelemetry has its own names, and adds to them
# These are read before any file is.
ENVIRONMENT_ONLY = ("SURVEY_INBOX_HOME", "SURVEY_INBOX_PROGRAMS", "PYTHONPATH")
# A letter or two apart. HOSPITAL_CLIENT_ID, say, is not taken for HOSPITAL_CLIENT.
NEARLY_THE_SAME = 0.91


def read_dotenv(file: Path) -> dict[str, str]:
    """Read the file's NAME=value lines. Any other line, comments aside, stops start-up."""
    values = {}
    for line in parse_stream(io.StringIO(_read_text(file))):
        if line.error or (line.key and line.value is None):
            # The line stays out of the message: it may hold a secret.
            raise ImproperlyConfigured(
                f"Line {_line_number(line)} of {file} cannot be read. Write it as NAME=value, "
                "with any quotes closed."
            )
        if line.key:
            values[line.key] = line.value or ""
    return values


def read_settings(file: Path, known: Collection[str]) -> dict[str, str]:
    """Read a file of settings. A name that is not `known` stops start-up."""
    values = read_dotenv(file)
    faults = [
        _describe_unknown(name, file, known)
        for name in values
        if name not in known and not name.startswith(TRACING_PREFIX)
    ]
    if faults:
        raise ImproperlyConfigured("\n".join(faults))
    return values


def tracing_variables(file: Path) -> dict[str, str]:
    """Read the file's variables for OpenTelemetry, which itself looks only in the environment."""
    values = read_dotenv(file)
    return {name: value for name, value in values.items() if name.startswith(TRACING_PREFIX)}


def refuse_near_misses(environ: Mapping[str, str], known: Collection[str]) -> None:
    """Stop start-up if a variable is nearly the name of a setting that the environment lacks.

    The environment also holds other programs' variables, so unknown names as such are fine.
    """
    # A single word is too easily another program's: SERVER is no slip for SERVE.
    unset = [name for name in known if name not in environ and "_" in name]
    faults = []
    for name, value in environ.items():
        if name in known or not value:
            continue
        for meant in get_close_matches(name.upper(), unset, n=1, cutoff=NEARLY_THE_SAME):
            faults.append(
                f"The environment has {name}, which is no setting. Did you mean {meant}? "
                f"If {name} is another program's, set {meant} as well, even to a blank."
            )
    if faults:
        raise ImproperlyConfigured("\n".join(faults))


def _describe_unknown(name: str, file: Path, known: Collection[str]) -> str:
    if name in ENVIRONMENT_ONLY:
        return f"{name} has no effect in {file}. Set it in the environment."
    nearest = get_close_matches(name.upper(), known, n=1)
    advice = (
        f"Did you mean {nearest[0]}?" if nearest else "Remove it, or set it in the environment."
    )
    return f"{name} in {file} is no setting. {advice}"


def _read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except PermissionError:
        raise ImproperlyConfigured(
            f"{file} cannot be read. It must belong to the user who runs Survey Inbox."
        ) from None
    except UnicodeDecodeError:
        raise ImproperlyConfigured(f"{file} cannot be read. Save it as UTF-8.") from None


def _line_number(line: Binding) -> int:
    """Return the binding's line number. The parser's own starts at any blank lines before it."""
    text = line.original.string
    blank_start = text.removesuffix(text.lstrip())
    return line.original.line + blank_start.count("\n")
