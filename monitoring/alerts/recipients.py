"""Who gets messages, and how they stop them."""

from django.conf import settings
from django.core import signing
from django.db.models import Q, QuerySet

from monitoring.alerts.delivery import public_link
from monitoring.models import Cluster, Grant, Subscription, Tenant, User

_SALT = "unsubscribe"


def digest_readers() -> QuerySet[User]:
    """Those who asked for it, and the admins of the site or of a cluster who haven't declined it."""
    cluster_admins = Grant.objects.filter(role=Grant.Role.ADMIN, tenant=None).values("user")
    admins = Q(is_superuser=True) | Q(pk__in=cluster_admins)
    return User.objects.filter(Q(wants_digest=True) | (admins & Q(wants_digest=None)), is_active=True)


def wants_digest(user: User) -> bool:
    return digest_readers().filter(pk=user.pk).exists()


def own_digest(user: User) -> Subscription:
    return user.subscriptions.filter(rule=None).first() or Subscription(user=user)


def own_rules(user: User) -> QuerySet[Subscription]:
    """Leaves out rules for what the user can't see: they send nothing, and their names could leak."""
    return (
        user.subscriptions.exclude(rule=None)
        .filter(
            Q(rule__cluster=None) | Q(rule__cluster__in=Cluster.objects.visible_to(user)),
            Q(rule__tenant=None) | Q(rule__tenant__in=Tenant.objects.visible_to(user)),
        )
        .select_related("rule")
        .defer("told")
        .order_by("rule__name")
    )


def reachable() -> QuerySet[Subscription]:
    newcomers = digest_readers().exclude(pk__in=Subscription.objects.filter(rule=None).values("user"))
    Subscription.objects.bulk_create([Subscription(user=user) for user in newcomers], ignore_conflicts=True)
    wanted = Q(rule__enabled=True, muted=False) | Q(rule=None, user__in=digest_readers())
    by_mail = Q(user__is_active=True, user__email__gt="") if settings.MAIL_ENABLED else Q()
    return Subscription.objects.filter(wanted, Q(channel__isnull=False) | by_mail)


def unsubscribe_link(subscription: Subscription) -> str:
    token = signing.Signer(salt=_SALT).sign(f"{subscription.user_id}-{subscription.rule_id or 0}")
    return public_link("unsubscribe", token)


def signed_for(token: str) -> tuple[int, int | None]:
    """The ids of the user and the rule. Raises BadSignature."""
    user_id, rule_id = map(int, signing.Signer(salt=_SALT).unsign(token).split("-"))
    return user_id, rule_id or None


def set_subscribed(user_id: int, rule_id: int | None, subscribed: bool) -> None:
    if rule_id is None:
        User.objects.filter(pk=user_id).update(wants_digest=subscribed)
    else:
        Subscription.objects.filter(user=user_id, rule=rule_id).update(muted=not subscribed)
