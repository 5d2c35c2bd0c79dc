"""How the text of a setting is read and checked."""

import re
import ssl
from datetime import datetime, time
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field


class DailyHours(NamedTuple):
    start: time
    end: time

    def include(self, local_moment: datetime) -> bool:
        """Hours that end before they start run over midnight."""
        start, end, now = self.start, self.end, local_moment.time()
        return start <= now < end if start < end else not end <= now < start


def _items(text: Any) -> Any:
    return text.replace(",", " ").split() if isinstance(text, str) else text


def _urls(text: Any) -> Any:
    """Split a list whose items, being URLs, may hold commas themselves."""
    if not isinstance(text, str):
        return text
    return [url for url in re.split(r"[,\s]+(?=\w+://)", text.strip()) if url]


def _pairs(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    pairs = [item.partition("=") for item in text.split(",") if item.strip()]
    if not all(name.strip() and value.strip() for name, _, value in pairs):
        raise ValueError("write it as ours=theirs,ours=theirs")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _hours(text: Any) -> Any:
    if not isinstance(text, str):
        return text
    ends = [end.strip().zfill(5) for end in text.split("-")]
    if text.strip() and (len(ends) != 2 or ends[0] == ends[1]):
        raise ValueError("write it as 21:00-08:00, or leave it empty")
    return ends if text.strip() else None


def url_with(*schemes: str) -> AfterValidator:
    def check(url: str) -> str:
        try:
            parts = urlsplit(url)
            _ = parts.port
        except ValueError:  # its text would quote a part of the password
            raise ValueError("it is no URL; percent-encode any / # ? in a password") from None
        if parts.scheme not in schemes:
            raise ValueError(f"it must start with {' or '.join(f'{s}://' for s in schemes)}")
        if parts.scheme.startswith("http") and not parts.hostname:
            raise ValueError("it names no host")
        if parts.scheme == "mllp" and not (parts.hostname and parts.port):
            raise ValueError("write it as mllp://host:port")
        return url.rstrip("/") if parts.scheme.startswith("http") else url

    return AfterValidator(check)


def _certificates(file: Path) -> Path:
    if not file.is_absolute():
        raise ValueError("give the file's whole path")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except ssl.SSLError:
        raise ValueError("the file holds no certificate in PEM form") from None
    except OSError as error:
        raise ValueError(f"the file cannot be read ({error.strerror})") from None
    return file


def _days_kept(days: float) -> float:
    """Other settings take 0 for "off", so whoever writes it here may well mean "never"."""
    if not days > 0:
        raise ValueError(
            "it must be more than 0, which would destroy everything at the next purge. "
            "Leave the setting out for its default, or give a number of days"
        )
    return days


DaysKept = Annotated[float, AfterValidator(_days_kept)]
Items = BeforeValidator(_items)
Urls = Annotated[list[str], BeforeValidator(_urls)]
ReminderHours = Annotated[list[Annotated[float, Field(gt=0, le=24 * 366)]], Items]
Hours = Annotated[DailyHours | None, BeforeValidator(_hours)]
Pairs = Annotated[dict[str, str], BeforeValidator(_pairs)]
CertificatesFile = Annotated[Path, AfterValidator(_certificates)]
Port = Annotated[int, Field(ge=1, le=65535)]
HttpUrl = Annotated[str, url_with("http", "https")]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[!-~]*$")]
Language = Annotated[str, AfterValidator(lambda tag: tag.lower().replace("_", "-"))]
Calls = Annotated[int, Field(ge=1, le=1000)]
Percentage = Annotated[int, Field(ge=1, le=100)]
