"""Single sign-on. django-allauth speaks the protocol, and stores nothing: identities.py finds the user.

Import this only when a provider is configured, since allauth is installed only then.
"""

import logging
from datetime import timedelta
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from requests import RequestException

from monitoring.accounts.identities import user_for
from monitoring.errors import ExplainedError

logger = logging.getLogger(__name__)

SESSION = timedelta(hours=12)  # bounds how long a role outlives its group


def _refusal(request: HttpRequest, reason: str, status: int = 403) -> HttpResponse:
    return render(request, "people/refused.html", {"reason": reason}, status=status)


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        raise ImmediateHttpResponse(self._sign_in(request, sociallogin))

    def on_authentication_error(self, request: HttpRequest, provider: object, **details: Any) -> None:
        cause = details.get("exception") or request.GET.get("error") or "an unknown or used state"
        logger.warning("An OIDC sign-in failed: %.300r", cause)
        reason, status = (
            ("The provider could not be reached.", 502)
            if isinstance(cause, RequestException)
            else ("The sign-in was cancelled, took too long, or was refused.", 403)
        )
        raise ImmediateHttpResponse(_refusal(request, f"{reason} The server's log has the details.", status))

    def _sign_in(self, request: HttpRequest, sociallogin: Any) -> HttpResponse:
        sent = sociallogin.account.extra_data
        token, profile = sent.get("id_token"), sent["userinfo"]
        if not token or token.get("sub") != profile["sub"]:
            return _refusal(request, "The provider sent no ID token for this user.")
        try:
            user = user_for(profile | token)
        except ExplainedError as error:
            return _refusal(request, str(error))
        login(request, user, "django.contrib.auth.backends.ModelBackend")
        request.session.set_expiry(SESSION)
        return redirect(sociallogin.get_redirect_url(request) or settings.LOGIN_REDIRECT_URL)
