"""Adding, changing and removing users: what pages and the API both call. They raise ValidationError."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from monitoring.accounts.groups import follow_groups
from monitoring.accounts.throttling import unlock
from monitoring.models import User

MOST_OWNER_NAMES = 50
LONGEST_OWNER_NAME = 253


@contextmanager
def _keeping_an_admin() -> Iterator[None]:
    """Admins by group don't count, since the provider can take that away at any sign-in."""
    admins = User.objects.filter(is_superuser=True, is_active=True, admin_by_group=False)
    with transaction.atomic():
        before = list(admins.select_for_update().order_by("pk"))  # or two admins could remove each other
        yield
        if before and not admins.exists():
            raise ValidationError("This is the last site admin. Make someone else one first.")


def save(fields: Mapping[str, Any], user: User | None = None) -> User:
    """Changes only the given fields. A new user without a password can use tokens, but not sign in."""
    changes = dict(fields)
    password, site_admin = changes.pop("password", ""), changes.pop("site_admin", None)
    with _keeping_an_admin():
        user = User.objects.get(pk=user.pk) if user else User()
        for name, value in changes.items():
            setattr(user, name, value)
        if site_admin is not None:
            user.is_superuser, user.admin_by_group = site_admin, False
        user.owner_names = list(dict.fromkeys(filter(None, map(str.strip, user.owner_names))))
        user.clean_fields(exclude=["password", "wants_digest", "oidc_groups"])
        if problems := _problems(user, password):
            raise ValidationError(problems)
        if password or not user.pk:
            user.set_password(password or None)
            unlock(user.username)
        user.save()
        follow_groups(user)
    return user


def remove(user: User) -> None:
    with _keeping_an_admin():
        User.objects.filter(pk=user.pk).delete()


def _problems(user: User, password: str) -> dict[str, Any]:
    problems: dict[str, Any] = {}
    others = User.objects.exclude(pk=user.pk)
    if others.filter(username__iexact=user.username).exists():
        problems["username"] = f"There is already a user named {user.username}."
    claimed = {
        name.casefold(): other for other in others.exclude(owner_names=[]) for name in other.owner_names
    }
    if len(user.owner_names) > MOST_OWNER_NAMES or any(len(n) > LONGEST_OWNER_NAME for n in user.owner_names):
        problems["owner_names"] = (
            f"Give at most {MOST_OWNER_NAMES}, of up to {LONGEST_OWNER_NAME} characters."
        )
    elif twice := [name for name in user.owner_names if name.casefold() in claimed]:
        problems["owner_names"] = f"{twice[0]} already belongs to {claimed[twice[0].casefold()]}."
    if password and user.oidc_identity:
        problems["password"] = "This user signs in through the provider, and a password would bypass it."
    elif password:
        try:
            validate_password(password, user)
        except ValidationError as error:
            problems["password"] = error.messages
    return problems
