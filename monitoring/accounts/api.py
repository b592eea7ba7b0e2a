"""Users, their roles and tokens, and the provider's groups."""

from typing import Any

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.accounts import grants, groups, users
from monitoring.accounts.scopes import require_some_cluster
from monitoring.api import account
from monitoring.api.base import SiteRows, VisibleList, VisibleRows
from monitoring.models import Grant, GroupRole, Token, User


class UserSerializer(serializers.ModelSerializer[User]):
    username = serializers.CharField(max_length=150, required=False, help_text="Needed for a new user.")
    password = serializers.CharField(write_only=True, required=False, trim_whitespace=False)
    site_admin = serializers.BooleanField(required=False, help_text="By hand; see also `admin_by_group`.")
    owner_names = serializers.ListField(child=serializers.CharField(), required=False)
    oidc_groups = serializers.ListField(child=serializers.CharField(), read_only=True)

    class Meta:
        model = User
        fields = [
            *("id", "username", "email", "time_zone", "password", "site_admin", "is_active", "owner_names"),
            *("oidc_identity", "oidc_groups", "admin_by_group", "last_login"),
        ]
        read_only_fields = ["last_login"]

    def to_representation(self, instance: User) -> dict[str, Any]:
        by_hand = instance.is_superuser and not instance.admin_by_group
        return super().to_representation(instance) | {"site_admin": by_hand}


class RoleSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField(read_only=True)
    tenant = serializers.CharField(allow_null=True, required=False, help_text="Null is the whole cluster.")
    role = serializers.ChoiceField(Grant.Role.values)


class GrantSerializer(RoleSerializer):
    user = serializers.CharField(max_length=150)
    cluster = serializers.CharField()
    group = serializers.CharField(read_only=True, help_text="That it came from; empty if given by hand.")


class GroupRoleSerializer(RoleSerializer):
    group = serializers.CharField(max_length=255)
    cluster = serializers.CharField(
        allow_null=True, help_text="Null, with the role admin, makes site admins."
    )


class UserRows(SiteRows[User]):
    queryset = User.objects.order_by("username")
    serializer_class = UserSerializer


class UserList(UserRows, generics.ListAPIView[User]):
    """Everyone with an account."""

    @extend_schema(responses={201: UserSerializer})
    def post(self, request: Request) -> Response:
        """Add a user. Without a password, they can only use tokens."""
        return Response(
            UserSerializer(users.save(self.validated(UserSerializer))).data, status.HTTP_201_CREATED
        )


class UserDetail(UserRows, generics.RetrieveAPIView[User]):
    """One user."""

    def patch(self, request: Request, pk: int) -> Response:
        """Change the given fields. The last site admin stays one."""
        return Response(UserSerializer(users.save(self.validated(UserSerializer), self.get_object())).data)

    def delete(self, request: Request, pk: int) -> Response:
        """Remove a user, with their roles and tokens."""
        users.remove(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class UserTokens(SiteRows[Token], account.OwnTokens):
    @property
    def holder(self) -> User:
        return get_object_or_404(User, pk=self.kwargs["user"])


class UserTokenList(UserTokens, account.TokenList):
    """A user's tokens."""


class UserTokenDetail(UserTokens, account.TokenDetail):
    """Revoke a user's token."""


class GrantList(VisibleList[Grant]):
    """The roles held in the clusters that you administer."""

    queryset = Grant.objects.select_related("user", "tenant")
    serializer_class = GrantSerializer

    @extend_schema(responses={201: GrantSerializer})
    def post(self, request: Request) -> Response:
        """Give a role. It replaces the one that the user was given there by hand."""
        require_some_cluster(self.user)
        grant = grants.give(by=self.user, **self.validated(GrantSerializer))
        return Response(GrantSerializer(grant).data, status.HTTP_201_CREATED)


class GrantDetail(VisibleRows[Grant]):
    queryset = Grant.objects.all()
    serializer_class = GrantSerializer

    def delete(self, request: Request, pk: int) -> Response:
        """Take away a role that was given by hand."""
        grants.take(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class GroupRoleRows(SiteRows[GroupRole]):
    queryset = GroupRole.objects.select_related("cluster", "tenant").order_by("group")
    serializer_class = GroupRoleSerializer


class GroupRoleList(GroupRoleRows, generics.ListAPIView[GroupRole]):
    """The roles that the OIDC provider's groups bring."""

    @extend_schema(responses={201: GroupRoleSerializer})
    def post(self, request: Request) -> Response:
        """Give a group a role. Its known members get it at once."""
        mapped = groups.map_group(**self.validated(GroupRoleSerializer))
        return Response(GroupRoleSerializer(mapped).data, status.HTTP_201_CREATED)


class GroupRoleDetail(GroupRoleRows):
    def delete(self, request: Request, pk: int) -> Response:
        """Take a role away from a group. Its members lose it at once."""
        groups.unmap(self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


urlpatterns = [
    path("users/", UserList.as_view(), name="users"),
    path("users/<int:pk>/", UserDetail.as_view(), name="user"),
    path("users/<int:user>/tokens/", UserTokenList.as_view(), name="user-tokens"),
    path("users/<int:user>/tokens/<int:pk>/", UserTokenDetail.as_view(), name="user-token"),
    path("grants/", GrantList.as_view(), name="grants"),
    path("grants/<int:pk>/", GrantDetail.as_view(), name="grant"),
    path("group-roles/", GroupRoleList.as_view(), name="group-roles"),
    path("group-roles/<int:pk>/", GroupRoleDetail.as_view(), name="group-role"),
]
