"""Who gets the daily digest."""

from django.db.models import Q, QuerySet

from monitoring.models import Grant, User


def subscribers() -> QuerySet[User]:
    """Those who asked for it, and the admins of the site or of a cluster who haven't declined it."""
    cluster_admins = Grant.objects.filter(role=Grant.Role.ADMIN, tenant=None).values("user")
    admins = Q(is_superuser=True) | Q(pk__in=cluster_admins)
    return User.objects.filter(Q(wants_digest=True) | (admins & Q(wants_digest=None)), is_active=True)


def wants_digest(user: User) -> bool:
    return subscribers().filter(pk=user.pk).exists()
