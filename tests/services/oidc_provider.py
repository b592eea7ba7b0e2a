"""An OIDC provider on loopback: django-oauth-toolkit in a process of its own.

`python oidc_provider.py PORT FOLDER CALLBACK`. FOLDER/people.json holds each person's claims, and is read
anew at each sign-in. Everyone's password is PASSWORD.
"""

import json
import sys
from pathlib import Path

CLIENT_ID, CLIENT_SECRET, PASSWORD = "guardrails", "client-secret", "provider-password"
LOGIN_PAGE = """<link rel="icon" href="data:,">
<form method="post">{% csrf_token %}{{ form }}<button>Go</button></form>"""


def configure(folder):
    import django
    from django.conf import settings
    from jwcrypto.jwk import JWK

    loader = ("django.template.loaders.locmem.Loader", {"registration/login.html": LOGIN_PAGE})
    settings.configure(
        SECRET_KEY="provider",
        ALLOWED_HOSTS=["localhost"],
        ROOT_URLCONF="__main__",
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "oauth2_provider"],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        SESSION_ENGINE="django.contrib.sessions.backends.signed_cookies",
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": folder / "provider.sqlite3"}},
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "oauth2_provider"]),
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        TEMPLATES=[
            {"BACKEND": "django.template.backends.django.DjangoTemplates", "OPTIONS": {"loaders": [loader]}}
        ],
        LOGIN_URL="/login/",
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": JWK.generate(kty="RSA", size=2048).export_to_pem(True, None).decode(),
            "SCOPES": dict.fromkeys(["openid", "profile", "email"], ""),
            "PKCE_REQUIRED": True,
            "OAUTH2_VALIDATOR_CLASS": "__main__.Validator",
        },
    )
    django.setup()


def fill(people, callback):
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from oauth2_provider.models import Application

    call_command("migrate", run_syncdb=True, skip_checks=True, verbosity=0)
    for name in people:
        User.objects.create_user(name, password=PASSWORD)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=callback,
        skip_authorization=True,
    )


if __name__ == "__main__":
    port, folder, callback = int(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    configure(folder)

    import waitress
    from django.contrib.auth.views import LoginView
    from django.core.wsgi import get_wsgi_application
    from django.urls import include, path
    from oauth2_provider.oauth2_validators import OAuth2Validator

    def people():
        return json.loads((folder / "people.json").read_text())

    class Validator(OAuth2Validator):
        oidc_claim_scope = None

        def get_additional_claims(self, request):
            return people()[request.user.username]

    urlpatterns = [path("login/", LoginView.as_view()), path("o/", include("oauth2_provider.urls"))]
    fill(people(), callback)
    waitress.serve(get_wsgi_application(), host="127.0.0.1", port=port)
