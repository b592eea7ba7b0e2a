"""Bearer tokens. A signed-in browser uses its session instead, which is how the docs page tries requests."""

from typing import TYPE_CHECKING

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request

from monitoring.models import Token, User

if TYPE_CHECKING:
    from rest_framework.views import APIView  # which imports this module


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if (token := Token.valid(secret.strip())) is None:
            raise AuthenticationFailed("The token is unknown, revoked or expired.")
        if token.user.has_lapsed:
            raise AuthenticationFailed(
                "The token is paused until its user signs in through the provider again."
            )
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class WithinTokenScope(IsAuthenticated):
    message = "This token is read-only. `guardrails token create USER --write` makes one that can write."

    def has_permission(self, request: Request, view: "APIView") -> bool:
        read_only = isinstance(request.auth, Token) and not request.auth.can_write
        return super().has_permission(request, view) and (request.method in SAFE_METHODS or not read_only)
