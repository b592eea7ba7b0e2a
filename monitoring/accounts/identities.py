"""The user behind a provider's claims."""

import itertools
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from monitoring.accounts.groups import follow_groups, roles_of
from monitoring.errors import ExplainedError
from monitoring.models import User


@transaction.atomic
def user_for(claims: Mapping[str, Any]) -> User:
    """Matches by issuer and subject alone: many providers let people choose their name and address."""
    identity = f"{claims['iss']} {claims['sub']}"
    groups = _groups(claims.get(settings.OIDC_GROUPS_CLAIM))
    user = User.objects.select_for_update().filter(oidc_identity=identity).first()
    if user is None:
        if not roles_of(groups):
            sent = f"Your groups are {', '.join(groups[:20])}" if groups else "The provider sent no groups"
            raise ExplainedError(f"{sent}. Ask a site admin to give one of your groups a role.")
        user = User(oidc_identity=identity, username=_free_username(claims))
        user.set_unusable_password()
    if not user.is_active:
        raise ExplainedError("Your account is switched off. Ask a site admin.")
    user.oidc_groups, user.email = groups, user.email or _address(claims)
    user.save()
    follow_groups(user)
    return user


def _groups(claim: object) -> list[str]:
    """Some providers send a lone group as a string."""
    return [name for name in (claim if isinstance(claim, list) else [claim]) if isinstance(name, str)]


def _address(claims: Mapping[str, Any]) -> str:
    address = str(claims.get("email"))
    with suppress(ValidationError):
        validate_email(address)
        if claims.get("email_verified") not in (False, "false"):
            return address
    return ""


def _free_username(claims: Mapping[str, Any]) -> str:
    wanted = str(claims.get("preferred_username") or _address(claims) or claims["sub"])
    stem = re.sub(r"[^\w.@+-]", "-", wanted)[:140]
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
