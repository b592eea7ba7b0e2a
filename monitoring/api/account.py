"""The caller's own account and tokens."""

from typing import Any

from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.api.base import Endpoint
from monitoring.api.listing import Ordering
from monitoring.models import Token, User


class AccountSerializer(serializers.ModelSerializer[User]):
    site_admin = serializers.BooleanField(source="is_superuser", read_only=True)
    wants_digest = serializers.BooleanField(
        allow_null=True, required=False, help_text="Null is the default: on for admins, off for others."
    )

    class Meta:
        model = User
        fields = ["username", "site_admin", "email", "time_zone", "wants_digest"]
        read_only_fields = ["username"]


class TokenSerializer(serializers.ModelSerializer[Token]):
    class Meta:
        model = Token
        fields = ["id", "name", "prefix", "can_write", "created_at", "expires_at"]


class NewTokenSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(max_length=100)
    days = serializers.IntegerField(min_value=1, max_value=Token.MAX_DAYS, default=Token.DEFAULT_DAYS)
    can_write = serializers.BooleanField(default=False)


class PasswordSerializer(serializers.Serializer[Any]):
    old_password = serializers.CharField(trim_whitespace=False)
    new_password = serializers.CharField(trim_whitespace=False)


class Account(Endpoint):
    serializer_class = AccountSerializer

    def get(self, request: Request) -> Response:
        """Whose token this is."""
        return Response(AccountSerializer(self.user).data)

    def patch(self, request: Request) -> Response:
        """Change your address or time zone, or whether you get the daily digest."""
        User.objects.filter(pk=self.user.pk).update(**self.validated(AccountSerializer))
        self.user.refresh_from_db()
        return self.get(request)


class Password(Endpoint):
    @extend_schema(request=PasswordSerializer, responses={204: None})
    def put(self, request: Request) -> Response:
        """Change your password. It signs out your other sessions; your tokens stay."""
        user, given = self.user, self.validated(PasswordSerializer)
        if not user.check_password(given["old_password"]):
            raise serializers.ValidationError({"old_password": "That is not your password."})
        validate_password(given["new_password"], user)
        user.set_password(given["new_password"])
        user.save(update_fields=["password"])
        if request.auth is None:
            update_session_auth_hash(request, user)
        return Response(status=status.HTTP_204_NO_CONTENT)


class OwnTokens(Endpoint, generics.GenericAPIView[Token]):
    queryset = Token.objects.none()
    serializer_class = TokenSerializer
    filter_backends = (Ordering,)

    @property
    def holder(self) -> User:
        return self.user

    def get_queryset(self) -> QuerySet[Token]:
        return self.holder.tokens.order_by("-created_at")


class TokenList(OwnTokens, generics.ListAPIView[Token]):
    """Your tokens. Their secrets are not kept."""

    @extend_schema(
        request=NewTokenSerializer,
        responses={201: inline_serializer("Secret", {"token": serializers.CharField()})},
    )
    def post(self, request: Request, **path: int) -> Response:
        """Make a token. It is shown only here."""
        secret = Token.issue(self.holder, **self.validated(NewTokenSerializer))
        return Response({"token": secret}, status.HTTP_201_CREATED)


class TokenDetail(OwnTokens, generics.DestroyAPIView[Token]):
    """Revoke one of your tokens."""
