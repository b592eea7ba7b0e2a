"""The part of the settings that governs signing in. docs/access.md lists the variables."""

from datetime import timedelta

import environ
from django.core.exceptions import ImproperlyConfigured

_env = environ.Env()

# We never end TLS ourselves, so a site on https has at least one proxy before it.
PROXIES = int(
    _env.str("GUARDRAILS_PROXIES", "") or _env.str("GUARDRAILS_PUBLIC_URL", "").lower().startswith("https:")
)

SIGN_IN_APPS = ["axes"]
SIGN_IN_MIDDLEWARE = ["axes.middleware.AxesMiddleware"]
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_CLIENT_IP_CALLABLE = "monitoring.accounts.throttling.client_address"
AXES_FAILURE_LIMIT = "monitoring.accounts.throttling.failure_limit"
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_LOCKOUT_TEMPLATE = "people/locked.html"
AXES_ENABLE_RETRY_AFTER_HEADER = True
AXES_DISABLE_ACCESS_LOG = True
AXES_SENSITIVE_PARAMETERS = ["csrfmiddlewaretoken"]  # and the password; the log needs the name and address
AXES_VERBOSE = False

OIDC_ISSUER = _env.str("GUARDRAILS_OIDC_ISSUER", "").rstrip("/")
OIDC_GROUPS_CLAIM = _env.str("GUARDRAILS_OIDC_GROUPS_CLAIM", "") or "groups"
OIDC_TRUSTED_FOR = timedelta(days=_env.int("GUARDRAILS_OIDC_TRUST_DAYS", 30))
if OIDC_ISSUER:
    # The ID token is trusted for the connection that it came over.
    if not OIDC_ISSUER.startswith(("https://", "http://127.0.0.1:", "http://localhost:")):
        raise ImproperlyConfigured("GUARDRAILS_OIDC_ISSUER must start with https://.")
    # allauth slows the start of every command. Its tables stay empty, so it can come and go.
    SIGN_IN_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    SIGN_IN_MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    SOCIALACCOUNT_ADAPTER = "monitoring.accounts.oidc.Adapter"
    _provider = {
        "provider_id": "oidc",
        "client_id": _env.str("GUARDRAILS_OIDC_CLIENT_ID"),
        "secret": _env.str("GUARDRAILS_OIDC_CLIENT_SECRET", ""),
        "settings": {
            "server_url": OIDC_ISSUER,
            "scope": (_env.str("GUARDRAILS_OIDC_SCOPES", "") or "openid profile email").split(),
            "oauth_pkce_enabled": True,
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}
