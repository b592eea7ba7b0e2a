"""Roles that follow the provider's groups. Those given by hand are never touched."""

from django.core.exceptions import ValidationError
from django.db import transaction

from monitoring.accounts.scopes import resolve
from monitoring.models import Grant, GroupRole, User


def roles_of(groups: list[str]) -> list[GroupRole]:
    return [role for role in GroupRole.objects.all() if role.group in groups]


@transaction.atomic
def follow_groups(user: User) -> None:
    roles = roles_of(user.oidc_groups)
    user.grants.exclude(group="").delete()
    Grant.objects.bulk_create(
        Grant(
            user=user, cluster_id=role.cluster_id, tenant_id=role.tenant_id, role=role.role, group=role.group
        )
        for role in roles
        if role.cluster_id
    )
    if user.admin_by_group or not user.is_superuser:
        user.is_superuser = user.admin_by_group = any(role.cluster_id is None for role in roles)
        user.save(update_fields=["is_superuser", "admin_by_group"])


@transaction.atomic
def map_group(*, group: str, cluster: str | None = None, tenant: str | None = None, role: str) -> GroupRole:
    where, within = resolve(cluster, tenant, None)
    if where is None and role != Grant.Role.ADMIN:
        raise ValidationError({"role": "The only role for the whole site is admin. Choose a cluster."})
    place = {"group": group, "cluster": where, "tenant": within}
    GroupRole.objects.filter(**place).delete()
    mapped = GroupRole.objects.create(**place, role=role)
    _update_members(group)
    return mapped


@transaction.atomic
def unmap(mapped: GroupRole) -> None:
    mapped.delete()
    _update_members(mapped.group)


def _update_members(group: str) -> None:
    for user in User.objects.exclude(oidc_identity=""):
        if group in user.oidc_groups:
            follow_groups(user)
