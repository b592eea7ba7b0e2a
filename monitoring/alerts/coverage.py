"""What a subscription covers: what its rule asks for, as far as its reader may see it."""

from django.db.models import Q

from monitoring.accounts.roles import audiences
from monitoring.models import AlertRule, Cluster, Finding, Namespace, Subscription, Tenant, User
from monitoring.models.finding import FindingQuerySet


def clusters_of(subscription: Subscription) -> list[Cluster]:
    """The demo gives way to real clusters, unless the rule names it."""
    rule, user = subscription.terms, subscription.user
    clusters = Cluster.objects.visible_to(user) if user else Cluster.objects.all()
    if user and rule.tenant_id and not Tenant.objects.visible_to(user).filter(pk=rule.tenant_id).exists():
        return []
    found = list(clusters.filter(pk=rule.cluster_id) if rule.cluster_id else clusters)
    return [cluster for cluster in found if cluster.origin != Cluster.Origin.DEMO] or found


def sighted_readers(rule: AlertRule) -> set[int]:
    """The ids of the rule's users for whom `clusters_of` finds anything."""
    reach = Q(grants__cluster=rule.cluster_id) if rule.cluster_id else Q(grants__isnull=False)
    if rule.tenant_id:
        reach &= Q(grants__tenant=None) | Q(grants__tenant=rule.tenant_id)
    readers = User.objects.filter(reach | Q(is_superuser=True), subscriptions__rule=rule)
    return set(readers.values_list("pk", flat=True))


def findings_of(subscription: Subscription) -> FindingQuerySet:
    """Of any severity and status."""
    rule, user = subscription.terms, subscription.user
    findings = Finding.objects.visible_to(user) if user else Finding.objects.all()
    if rule.cluster_id:
        findings = findings.filter(cluster=rule.cluster_id)
    if rule.tenant_id:
        findings = findings.filter(
            namespace__in=Namespace.objects.filter(tenant=rule.tenant_id).values("name")
        )
    return findings.filter(check_name__in=rule.checks) if rule.checks else findings


def covers_whole(subscription: Subscription, cluster: Cluster) -> bool:
    user = subscription.user
    return "cluster" in audiences(user, cluster) if user else subscription.terms.tenant_id is None


def unreached(rule: AlertRule) -> list[str]:
    """Why each of the rule's users who gets nothing from it doesn't."""
    sighted = sighted_readers(rule)
    return list(filter(None, (_silenced(each, sighted) for each in rule.subscriptions.all())))


def _silenced(subscription: Subscription, sighted: set[int]) -> str:
    if (user := subscription.user) is None:
        return ""
    if subscription.muted or not user.is_active:
        return f"{user} {'has unsubscribed' if subscription.muted else 'is switched off'}."
    if not user.email:
        return f"{user} has no e-mail address."
    return "" if user.pk in sighted else f"{user} may see nothing that this rule covers."
