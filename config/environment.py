"""Every setting that comes from the environment. docs/settings.md explains them."""

import os
from collections.abc import Mapping
from datetime import time
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    IPvAnyAddress,
    IPvAnyNetwork,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from config.setting_sources import read_settings, refuse_near_misses
from config.setting_types import (
    Calls,
    CertificatesFile,
    DailyHours,
    DaysKept,
    HeaderName,
    HeaderValue,
    Hours,
    HttpUrl,
    Items,
    Language,
    Pairs,
    Percentage,
    Port,
    ReminderHours,
    TimeOfDay,
    Urls,
    Weekdays,
    url_with,
)

BLANK_MEANS_NONE = ("QUIET_HOURS", "ALERT_WORKING_HOURS")


class Environment(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)
    # Django looks this attribute up at each `settings.ENV`, and pydantic is slow to miss one.
    _mask_wrapped: ClassVar = True

    # Servers
    PORT: Port = 8000
    BIND: IPvAnyAddress = ip_address("127.0.0.1")
    MLLP_PORT: Port | None = None
    MLLP_BIND: IPvAnyAddress | None = None
    DATABASE_URL: Annotated[str, url_with("postgres", "postgresql")] = ""
    DATABASE_TIMEOUT_SECONDS: PositiveFloat = 4
    REDIS_URL: Annotated[str, url_with("redis", "rediss")] = ""
    CELERY_BROKER_URL: Annotated[str, url_with("redis", "rediss", "amqp", "amqps")] = ""
    WEB_PROCESSES: PositiveInt = 2
    WEB_THREADS: PositiveInt = 4
    WEB_READ_SECONDS: PositiveFloat = 30
    REGISTRATION_SLOTS: PositiveInt = 2
    RESULT_SLOTS: PositiveInt = 2
    NOTICE_SLOTS: PositiveInt = 2
    LOOKUP_CALLS: Calls = 4
    RESULT_CALLS: Calls = 16
    NOTICE_CALLS: Calls = 32

    # Secrets and access
    SECRET_KEY: str = ""
    INTAKE_API_KEYS: Annotated[list[HeaderValue], Items] = []
    READ_API_KEYS: Annotated[list[HeaderValue], Items] = []
    ENCRYPTION_KEYS: Annotated[list[Annotated[str, Field(min_length=32)]], Items] = []
    INTAKE_ALLOWED_NETWORKS: Annotated[list[IPvAnyNetwork], Items] = []
    TRUSTED_PROXIES: Annotated[list[IPvAnyNetwork], Items] = []
    CA_FILE: CertificatesFile | None = None
    PUBLIC_URL: HttpUrl = ""
    ADMIN_URL: HttpUrl = ""
    ALLOWED_HOSTS: Annotated[list[str], Items] = []
    SERVE: Literal["all", "patients"] = "all"
    LOGIN_FAILURE_LIMIT: PositiveInt = 5
    LOGIN_LOCKOUT_MINUTES: PositiveFloat = 15
    LOGIN_IDLE_MINUTES: Annotated[float, Field(ge=0, le=12 * 60)] = 30
    REQUIRE_SECOND_FACTOR: bool = True

    # The hospital's side
    HOSPITAL_PROFILE: Path | None = None
    INTAKE_PATH: Annotated[str, Field(pattern=r"^[\w./~-]+$")] = "/api/legacy/survey-send-info"
    INTAKE_FIELD_NAMES: Pairs = {}
    INTAKE_CHARSET: str = "utf-8"
    RESULT_CODE_HEADER: HeaderName = "X-Result-Code"
    RESULT_MESSAGE_HEADER: HeaderName = "X-Result-Message"
    RESULT_CODES: Annotated[list[str], Items] = []
    REPORT_LATE_NOTICES: bool = True
    HOSPITAL_URL: Annotated[str, url_with("http", "https", "mllp")] = ""
    HOSPITAL_TOKEN: HeaderValue = ""
    HOSPITAL_CLIENT_ID: HeaderValue = ""
    HOSPITAL_TOKEN_URL: Annotated[str, url_with("http", "https", is_a_base=False)] = ""
    HOSPITAL_PRIVATE_KEY_FILE: Path | None = None
    HOSPITAL_CLIENT: str = "legacy_adapter.hospital.HospitalClient"
    HOSPITAL_LANGUAGE: Language = "en"
    LOOKUP_CACHE_SECONDS: NonNegativeFloat = 300
    LOOKUP_SERVE_STALE: bool = False
    IMPORT_FOLDER: Path | None = None
    IMPORT_ENCODING: Literal["utf-8", "cp949", "cp1252"] = "utf-8"
    IMPORT_QUIET_SECONDS: NonNegativeFloat = 15

    # The ledger
    INBOX_ENABLED: bool = True
    INBOX_MAX_ATTEMPTS: Annotated[int, Field(ge=1, le=100)] = 5
    INBOX_RETRY_SECONDS: NonNegativeFloat = 30
    INBOX_LEASE_SECONDS: Annotated[float, Field(ge=1)] = 120
    INBOX_SWEEP_SECONDS: PositiveFloat = 5
    INBOX_OUTAGE_HOURS: PositiveFloat = 96

    # Calls to outside services
    HTTP_TIMEOUT_SECONDS: PositiveFloat = 10
    HTTP_TRIES: PositiveInt = 3
    HTTP_MAX_REPLY_BYTES: PositiveInt = 1024 * 1024
    BREAKER_WINDOW: PositiveInt = 20
    BREAKER_FAILURE_PERCENT: Percentage = 50
    BREAKER_SLOW_PERCENT: Percentage = 50
    BREAKER_SLOW_SECONDS: PositiveFloat = 2
    BREAKER_OPEN_SECONDS: PositiveFloat = 30
    BREAKER_TRIAL_CALLS: PositiveInt = 3

    # Notices and the patient's page
    TIME_ZONE: ZoneInfo = ZoneInfo("Asia/Seoul")
    QUIET_HOURS: Hours = DailyHours(time(21), time(8))
    NOTICE_PROVIDER: str = ""
    NOTICE_MIN_INTERVAL_MINUTES: NonNegativeFloat = 10
    NOTICE_DAILY_LIMIT: NonNegativeInt = 6
    NOTICE_ALLOWED_NUMBERS: str = ""
    PHONE_REGION: str = "KR"
    ALIMTALK_URL: HttpUrl = ""
    ALIMTALK_APP_KEY: HeaderValue = ""
    ALIMTALK_SECRET_KEY: HeaderValue = ""
    ALIMTALK_SENDER_KEY: str = ""
    ALIMTALK_TEMPLATE_CODE: str = ""
    ALIMTALK_REMINDER_TEMPLATE_CODE: str = ""
    ALIMTALK_LMS_FALLBACK: bool = True
    ALIMTALK_SHORT_VARIABLES: bool = False
    REMINDER_HOURS: ReminderHours = []
    EMERGENCY_CONTACT: str = "119"
    HELPED_LINK_MINUTES: Annotated[float, Field(gt=0, le=24 * 60)] = 60

    # Urgent answers
    URGENT_ALERT_URLS: Urls = []
    URGENT_REPEAT_MINUTES: Annotated[float, Field(gt=0, le=24 * 60)] = 10
    URGENT_CLOSE_MINUTES: Annotated[float, Field(gt=0, le=7 * 24 * 60)] = 60
    URGENT_DRAFT_MINUTES: Annotated[float, Field(gt=0, le=24 * 60)] = 10
    REVIEW_DIGEST_AT: TimeOfDay = time(8)
    REVIEW_DIGEST_DAYS: Weekdays = [0, 1, 2, 3, 4]

    # Retention. Payloads and contacts are copies of what the hospital holds, so may go at once.
    RETENTION_PAYLOAD_DAYS: NonNegativeFloat = 7
    RETENTION_MESSAGE_DAYS: DaysKept = 90
    RETENTION_CONTACT_DAYS: NonNegativeFloat = 90
    RETENTION_ANSWER_DAYS: DaysKept | None = None
    RETENTION_AUDIT_DAYS: DaysKept = 730

    # Backups
    BACKUP_FOLDER: Path | None = None
    BACKUP_KEEP_DAYS: Annotated[float, Field(gt=0, le=365)] = 7

    # Monitoring
    LOG_FORMAT: Literal["json", "text"] = "json"
    LOG_LEVEL: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    METRICS_TOKEN: HeaderValue = ""
    ALERT_URLS: Urls = []
    ALERT_LANGUAGE: Language = "en"
    ALERT_BACKLOG_MINUTES: PositiveFloat = 10
    ALERT_OPEN_MINUTES: PositiveFloat = 30
    ALERT_SILENCE_MINUTES: NonNegativeFloat = 0
    ALERT_WORKING_HOURS: Hours = DailyHours(time(9), time(18))

    @field_validator("READ_API_KEYS")
    @classmethod
    def _differ_from_intake_keys(cls, keys: list[str], info: ValidationInfo) -> list[str]:
        if set(keys) & set(info.data.get("INTAKE_API_KEYS", [])):
            raise ValueError(
                "one of its keys is also in INTAKE_API_KEYS. Reading takes its own key"
            )
        return keys

    @classmethod
    def load(
        cls,
        *files: Path,
        running: Mapping[str, str] | None = None,
        environ: Mapping[str, str] = os.environ,
    ) -> Self:
        """Read `files`, then the settings of the `running` stack, then the environment.

        A later source wins over an earlier one. A blank value counts as unset.
        """
        known = cls.model_fields.keys()
        refuse_near_misses(environ, known)
        sources = [read_settings(file, known) for file in files]
        given = {}
        for source in [*sources, running or {}, environ]:
            for name, value in source.items():
                if value or name in BLANK_MEANS_NONE:
                    given[name] = value
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            # The values stay out of the message: they may be secrets.
            faults = (
                f"The setting {fault['loc'][0]} is wrong: "
                f"{fault['msg'].removeprefix('Value error, ')}."
                for fault in error.errors()
            )
            raise ImproperlyConfigured("\n".join(faults)) from None

    def limit_on_calls(self, calls: str, slots: str, is_delicate: bool) -> int:
        """Return the most calls at once to a service. `calls` and `slots` name two settings.

        Unless `calls` is set, a service or client that `is_delicate` gets one call for each slot.
        Any other gets the default of `calls`, and at least one call for each slot.
        """
        limit: int = getattr(self, calls)
        slot_count: int = getattr(self, slots)
        if calls in self.model_fields_set:
            return limit
        if is_delicate:
            return slot_count
        return max(limit, slot_count)

    @property
    def mllp_bind(self) -> IPv4Address | IPv6Address:
        return self.MLLP_BIND or self.BIND

    @property
    def local_url(self) -> str:
        host = reachable_host(self.BIND)
        if ":" in host:  # IPv6
            host = f"[{host}]"
        return f"http://{host}:{self.PORT}"


def reachable_host(bound: IPv4Address | IPv6Address) -> str:
    """Return the address at which this machine reaches its own server, bound to `bound`."""
    return "127.0.0.1" if bound.is_unspecified else str(bound)
