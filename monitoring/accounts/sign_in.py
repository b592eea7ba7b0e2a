"""The pages before a session exists."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import path
from django.views.decorators.http import require_GET, require_POST


class PasswordPage(LoginView):
    template_name = "pages/login.html"
    extra_context = {"single_sign_on": bool(settings.OIDC_ISSUER)}


@login_not_required
def single_sign_on(request: HttpRequest, step: str, provider_id: str) -> HttpResponse:
    """Runs allauth's view `login` or `callback`. allauth is installed only when a provider is set."""
    if not settings.OIDC_ISSUER:
        raise Http404
    from allauth.socialaccount.providers.openid_connect import views

    response: HttpResponse = getattr(views, step)(request, provider_id)
    return response


_PROVIDER = {"provider_id": "oidc"}

urlpatterns = [
    path("login/", PasswordPage.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("login/oidc/", require_POST(single_sign_on), _PROVIDER | {"step": "login"}, name="oidc"),
    # allauth looks this one up by name.
    path(
        "login/oidc/callback/",
        require_GET(single_sign_on),
        _PROVIDER | {"step": "callback"},
        name="openid_connect_callback",
    ),
]
