"""Roles given by hand: what pages and the API both call. They raise ValidationError."""

from django.core.exceptions import ValidationError
from django.db import transaction

from monitoring.accounts.scopes import resolve
from monitoring.models import Grant, User


@transaction.atomic
def give(*, user: str, cluster: str, tenant: str | None = None, role: str, by: User) -> Grant:
    """Replaces the role that the user was given there before."""
    where, within = resolve(cluster, tenant, by)
    if where is None:
        raise ValidationError({"cluster": "Name a cluster."})
    if (holder := User.objects.filter(username__iexact=user).first()) is None:
        raise ValidationError({"user": f"There is no user named {user}. A site admin can add one."})
    where.lock()
    return holder.grants.update_or_create(cluster=where, tenant=within, group="", defaults={"role": role})[0]


def take(grant: Grant) -> None:
    if grant.group:
        raise ValidationError(f"This role comes from the group {grant.group}, and would return at a sign-in.")
    grant.delete()
