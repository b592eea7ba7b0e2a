"""Which user is behind the name that a platform records as a runtime's owner."""

from collections.abc import Iterable

from monitoring.models import User


def users_of(owners: Iterable[str]) -> dict[str, User]:
    """By owner, the active user with that owner name or else that username, in any letter case.

    Addresses are not matched, because users choose their own.
    """
    users = list(User.objects.filter(is_active=True))
    known = {user.username.casefold(): user for user in users}
    known |= {name.casefold(): user for user in users for name in user.owner_names}
    return {owner: known[owner.casefold()] for owner in owners if owner.casefold() in known}
