"""Users, roles and signing in."""

from monitoring.registry import Area, MenuItem

AREA = Area(
    menu=[MenuItem("Access", "access", "Manage", "admin"), MenuItem("Users", "users", "Site", "admin")],
    pages=["monitoring.accounts.sign_in", "monitoring.accounts.pages"],
    api=["monitoring.accounts.api"],
)
