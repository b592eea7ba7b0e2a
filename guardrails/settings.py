"""Settings, all from the environment. docs/install.md lists the variables."""

from pathlib import Path
from urllib.parse import urlsplit

import environ
import platformdirs

from guardrails.keys import key
from guardrails.sign_in_settings import *  # noqa: F403
from guardrails.sign_in_settings import SIGN_IN_APPS, SIGN_IN_MIDDLEWARE
from monitoring.api.settings import REST_FRAMEWORK, SPECTACULAR_SETTINGS  # noqa: F401

env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
DATA_DIR = Path(
    env.str("GUARDRAILS_DATA_DIR", "") or platformdirs.user_data_dir("cluster-guardrails")
).absolute()
REDIS_URL = env.str("REDIS_URL", "")
PRODUCTION = bool(REDIS_URL)
PUBLIC_URL = (env.str("GUARDRAILS_PUBLIC_URL", "") or "http://127.0.0.1:8000").rstrip("/")
GUARDRAILS_AREAS = "guardrails.areas.AREAS"

SECRET_KEY = key("GUARDRAILS_SECRET_KEY", DATA_DIR / "secret.key", production=PRODUCTION)
ENCRYPTION_KEY = key("GUARDRAILS_ENCRYPTION_KEY", DATA_DIR / "encryption.key", production=PRODUCTION)
DEBUG = False

INSTALLED_APPS = [
    "guardrails",
    "recommendations",
    "monitoring",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_filters",
    "django_htmx",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    *SIGN_IN_APPS,
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "guardrails.compression.StaticGZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    *SIGN_IN_MIDDLEWARE,
]
FILE_UPLOAD_HANDLERS = [
    "guardrails.uploads.LimitedUploads",
    "django.core.files.uploadhandler.TemporaryFileUploadHandler",
]
ROOT_URLCONF = "guardrails.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel carries the templates inside the package; a checkout keeps them beside it.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL") | {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / "guardrails.sqlite3",
            "OPTIONS": {
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
                "transaction_mode": "IMMEDIATE",
                "timeout": 60,
            },
        }
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False

AUTH_USER_MODEL = "monitoring.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "/"

_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = [
    _public.hostname or "",
    "127.0.0.1",
    "localhost",
    "[::1]",
    *env.list("GUARDRAILS_ALLOWED_HOSTS", default=[]),
]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Behind the proxy that ends TLS, links such as a list's `next` must stay on https.
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if SESSION_COOKIE_SECURE else None
SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE
SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|api/v1/metrics/)$"]  # probes and scrapers come past the proxy
SECURE_HSTS_SECONDS = 180 * 24 * 3600 if SESSION_COOKIE_SECURE else 0
# They ask to force TLS on subdomains, and to join browsers' preload lists: neither is ours to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "script-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],  # Plotly injects its styles
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

HISTORY_DAYS = env.int("GUARDRAILS_HISTORY_DAYS", 30)  # of containers, workloads and nodes
SUMMARY_HISTORY_DAYS = env.int("GUARDRAILS_SUMMARY_HISTORY_DAYS", 430)  # of namespaces, pools and clusters
SNAPSHOT_DAYS = env.int("GUARDRAILS_SNAPSHOT_DAYS", 30)
POLL_HISTORY_DAYS = env.int("GUARDRAILS_POLL_HISTORY_DAYS", 30)
RESOLVED_FINDING_DAYS = env.int("GUARDRAILS_RESOLVED_FINDING_DAYS", 90)

TICK_SECONDS: float = 1  # of beat
# An action can wait for pods for hours. Fewer than a quick worker's six, so that samples and alerts go on.
ACTIONS_AT_ONCE = env.int("GUARDRAILS_ACTIONS_AT_ONCE", 4)

MAIL_ENABLED = bool(env.str("EMAIL_URL", ""))
if MAIL_ENABLED:
    vars().update(env.email_url("EMAIL_URL"))
EMAIL_TIMEOUT = 30
DIGEST_HOUR = env.int("GUARDRAILS_DIGEST_HOUR", 7) % 24  # UTC
DEFAULT_FROM_EMAIL = (
    env.str("GUARDRAILS_FROM_EMAIL", "") or f"Cluster Guardrails <guardrails@{_public.hostname}>"
)

_log_format = env.str("GUARDRAILS_LOG_FORMAT", "").lower() or "text"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"},
        "json": {"()": "guardrails.operations.logs.JsonFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": env.str("GUARDRAILS_LOG_LEVEL", "WARNING").upper()},
    "loggers": {"django.request": {"level": "ERROR"}, "waitress.queue": {"level": "ERROR"}},
}
