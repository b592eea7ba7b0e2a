"""The first user. There is no default password."""

import secrets

from monitoring.models import User

FIRST_USERNAME = "admin"


def create_first_admin() -> None:
    if not User.objects.exists():
        User.objects.create_superuser(FIRST_USERNAME)


def announce_first_password() -> str:
    """Gives the first user a password unless one was ever set, and returns the lines that tell it."""
    admin = User.objects.filter(username=FIRST_USERNAME, is_superuser=True, last_login=None).first()
    if admin is None or admin.has_usable_password():
        return ""
    password = secrets.token_urlsafe(15)
    admin.set_password(password)
    admin.save(update_fields=["password"])
    return (
        f"User: {FIRST_USERNAME}\nPassword: {password}\n"
        f"It is shown only once; `guardrails changepassword {FIRST_USERNAME}` sets another."
    )
