"""How the text of a setting is read and checked."""

import re
import ssl
from datetime import datetime, time
from pathlib import Path
from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from config.postgres import hosts

WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class DailyHours(NamedTuple):
    start: time
    end: time

    def include(self, local_moment: datetime) -> bool:
        now = local_moment.time()
        if self.start < self.end:
            return self.start <= now < self.end
        return now >= self.start or now < self.end  # the hours run over midnight


def _split_items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _split_urls(text: str) -> list[str]:
    """Split a list whose items, being URLs, may hold commas themselves."""
    return [url for url in re.split(r"[,\s]+(?=\w+://)", text.strip()) if url]


def _parse_pairs(text: str) -> dict[str, str]:
    pairs = {}
    for item in text.split(","):
        if not item.strip():
            continue
        name, _, value = item.partition("=")
        if not name.strip() or not value.strip():
            raise ValueError("write it as ours=theirs,ours=theirs")
        pairs[name.strip()] = value.strip()
    return pairs


def _parse_hours(text: str) -> list[str] | None:
    if not text.strip():
        return None
    ends = [end.strip().zfill(5) for end in text.split("-")]
    if len(ends) != 2 or ends[0] == ends[1]:
        raise ValueError("write it as 21:00-08:00, or leave it empty")
    return ends


def _parse_weekdays(text: str) -> list[int]:
    names = [name[:3] for name in _split_items(text.lower())]
    if not names or not set(names) <= set(WEEKDAYS) or "-" in text:
        raise ValueError("name each day, as in mon,tue,wed,thu,fri")
    return [WEEKDAYS.index(name) for name in names]


def url_with(*schemes: str, is_a_base: bool = True) -> AfterValidator:
    def check(url: str) -> str:
        try:
            if url.startswith("postgres"):
                url = hosts.spell_as_parameters(url)
            parts = urlsplit(url)
            port = parts.port
        except ValueError:  # the error would quote a part of the password
            raise ValueError("it is no URL; percent-encode any / # ? in a password") from None
        if parts.scheme not in schemes:
            raise ValueError(f"it must start with {' or '.join(f'{s}://' for s in schemes)}")
        if parts.scheme.startswith("http") and not parts.hostname:
            raise ValueError("it names no host")
        if parts.scheme == "mllp" and not (parts.hostname and port):
            raise ValueError("write it as mllp://host:port")
        return url.rstrip("/") if is_a_base and parts.scheme.startswith("http") else url

    return AfterValidator(check)


def _check_certificates(file: Path) -> Path:
    if not file.is_absolute():
        raise ValueError("give the file's whole path")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except ssl.SSLError:
        raise ValueError("the file holds no certificate in PEM form") from None
    except OSError as error:
        raise ValueError(f"the file cannot be read ({error.strerror})") from None
    return file


def _check_days_kept(days: float) -> float:
    """Refuse 0: other settings take it for "off", so an operator may mean "never" by it."""
    if not days > 0:
        raise ValueError(
            "it must be more than 0, which would destroy everything at the next purge. "
            "Leave the setting out for its default, or give a number of days"
        )
    return days


DaysKept = Annotated[float, AfterValidator(_check_days_kept)]
Items = BeforeValidator(_split_items)
Urls = Annotated[list[str], BeforeValidator(_split_urls)]
ReminderHours = Annotated[list[Annotated[float, Field(gt=0, le=24 * 366)]], Items]
Hours = Annotated[DailyHours | None, BeforeValidator(_parse_hours)]
TimeOfDay = Annotated[time, BeforeValidator(lambda text: text.strip().zfill(5))]
Weekdays = Annotated[list[int], BeforeValidator(_parse_weekdays)]
Pairs = Annotated[dict[str, str], BeforeValidator(_parse_pairs)]
CertificatesFile = Annotated[Path, AfterValidator(_check_certificates)]
Port = Annotated[int, Field(ge=1, le=65535)]
HttpUrl = Annotated[str, url_with("http", "https")]
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[!-~]*$")]
Language = Annotated[str, AfterValidator(lambda tag: tag.lower().replace("_", "-"))]
Calls = Annotated[int, Field(ge=1, le=1000)]
Percentage = Annotated[int, Field(ge=1, le=100)]
