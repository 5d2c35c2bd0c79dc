"""Django's and Celery's settings. The product's own are read as `settings.ENV.NAME`."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url

from config import languages, running, tls
from config.environment import Environment
from config.home import Home
from config.postgres import certificates, hosts
from config.setting_sources import tracing_variables

BASE_DIR = Path(__file__).resolve().parent.parent
HOME = Home.current()
ENV = Environment.load(HOME.secrets_file, HOME.settings_file, running=running.read_settings(HOME))
for _name, _value in tracing_variables(HOME.settings_file).items():
    os.environ.setdefault(_name, _value)
if ENV.CA_FILE:
    tls.also_trust(ENV.CA_FILE)

PUBLIC_URL = ENV.PUBLIC_URL or ENV.local_url
ADMIN_URL = ENV.ADMIN_URL or PUBLIC_URL

DEBUG = False
SECRET_KEY = ENV.SECRET_KEY
ROOT_URLCONF = "config.urls"
TIME_ZONE = ENV.TIME_ZONE.key
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

LANGUAGE_CODE = languages.SOURCE
LOCALE_PATHS = [HOME.path / "locale", languages.SHIPPED]  # a hospital's own words come first
LANGUAGES = languages.find_languages(LOCALE_PATHS)
languages.require_known("ALERT_LANGUAGE", ENV.ALERT_LANGUAGE, LANGUAGES)
languages.require_known("HOSPITAL_LANGUAGE", ENV.HOSPITAL_LANGUAGE, LANGUAGES)
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_PATH = "/admin/"
FORMAT_MODULE_PATH = "config.formats"

INSTALLED_APPS = [
    "standalone",
    "legacy_adapter",
    "survey",
    "inbox",
    "inbox.logins",
    "config.apps.ConsoleConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django_celery_beat",
    "drf_spectacular",
    "rest_framework",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "inbox.console.language.ConsoleLanguage",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["inbox.templatetags.phrases"],
        },
    }
]

# Served straight from the installed packages, so there is no collectstatic step to forget.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# PostgreSQL

_database = dj_database_url.parse(ENV.DATABASE_URL or "postgresql:///survey_inbox")
_options = _database.get("OPTIONS", {})
DATABASE_TLS = certificates.parameters_to_add(
    {**_options, "host": _database["HOST"] or _options.get("host")}
)
DATABASES = {
    "default": {
        **_database,
        "ENGINE": "config.postgres",
        "CONN_MAX_AGE": None,
        "CONN_HEALTH_CHECKS": True,
        "OPTIONS": {"connect_timeout": hosts.CONNECT_SECONDS, **_options, **DATABASE_TLS},
    }
}

# Redis and Celery

CACHES = {
    "default": {
        "BACKEND": "django_redis.cache.RedisCache",
        "LOCATION": tls.respell_for_redis_py(ENV.REDIS_URL)
        or "redis://redis-url-is-not-set.invalid",
        "KEY_PREFIX": "survey-inbox",
        "OPTIONS": {
            "SERIALIZER": "django_redis.serializers.json.JSONSerializer",
            "SOCKET_CONNECT_TIMEOUT": 0.5,
            "SOCKET_TIMEOUT": 0.5,
        },
    }
}

CELERY_BROKER_URL = ENV.CELERY_BROKER_URL or ENV.REDIS_URL
CELERY_BROKER_USE_SSL = tls.broker_options(CELERY_BROKER_URL)
CELERY_BROKER_TRANSPORT_OPTIONS = {
    # If it is on, an acknowledgement that fails as Redis dies stops the worker for good.
    "ack_emulation": False,
    "socket_keepalive": True,
    # Without all of these, publishing blocks for ever on a Redis that accepts and never answers.
    "socket_connect_timeout": 2,
    "socket_timeout": 2,
    "max_retries": 0,
}
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_IGNORE_RESULT = True
CELERY_RESULT_EXPIRES = None  # no results, so no chore to clean them up
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "chores"
CELERY_TIMEZONE = TIME_ZONE
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = False
CELERY_WORKER_PROC_ALIVE_TIMEOUT = 30
CELERY_BEAT_SCHEDULER = "standalone.beat_scheduler:Scheduler"

# Who may come in

# No link is ever built from the Host header, so any host is safe. A hospital may post to an IP.
ALLOWED_HOSTS = [*ENV.ALLOWED_HOSTS, "localhost", "127.0.0.1"] if ENV.ALLOWED_HOSTS else ["*"]
if ENV.TRUSTED_PROXIES and ADMIN_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    # Machines do not follow redirects, and a redirected POST would lose its body.
    SECURE_REDIRECT_EXEMPT = [r"^(?!admin/|s/)"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True
_admin = urlsplit(ADMIN_URL)
CSRF_TRUSTED_ORIGINS = [f"{_admin.scheme}://{_admin.netloc}"]
CSRF_FAILURE_VIEW = "inbox.console.error_pages.stale_form"
SESSION_COOKIE_AGE = 12 * 3600
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
# An upload may list patients, so it never goes to a temporary file. A larger one is refused.
FILE_UPLOAD_HANDLERS = ["django.core.files.uploadhandler.MemoryFileUploadHandler"]
FILE_UPLOAD_MAX_MEMORY_SIZE = 16 * 2**20  # well over the import pages' limit, so they can explain
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AXES_FAILURE_LIMIT = ENV.LOGIN_FAILURE_LIMIT
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # a ward may share one address
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_CLIENT_IP_CALLABLE = "inbox.access.client_address.from_request"
AXES_LOCKOUT_TEMPLATE = "console/locked_out.html"
AXES_COOLOFF_TIME = timedelta(minutes=ENV.LOGIN_LOCKOUT_MINUTES)

REST_FRAMEWORK = {
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Survey Inbox",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "APPEND_COMPONENTS": {
        "securitySchemes": {
            "intakeKey": {"type": "http", "scheme": "bearer", "description": "INTAKE_API_KEYS"},
            "readKey": {"type": "http", "scheme": "bearer", "description": "READ_API_KEYS"},
        }
    },
    "SECURITY": [{"intakeKey": []}],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "config.logs.JsonFormatter"},
        "text": {"()": "config.logs.TextFormatter"},
    },
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": ENV.LOG_FORMAT},
        "none": {"class": "logging.NullHandler"},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Libraries stay at WARNING: below it they log addresses and bodies.
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # Apprise's warnings may name recipients. They are sealed as a channel's last error.
        "apprise": {"level": "WARNING", "handlers": ["none"], "propagate": False},
        **{
            name: {"level": ENV.LOG_LEVEL}
            for name in ("inbox", "legacy_adapter", "standalone", "survey")
        },
    },
}
