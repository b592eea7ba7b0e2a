"""What a subscription covers: what its rule asks for, as far as its reader may see it."""

from monitoring.accounts.roles import audiences
from monitoring.models import Cluster, Finding, Namespace, Subscription, Tenant
from monitoring.models.finding import FindingQuerySet


def clusters_of(subscription: Subscription) -> list[Cluster]:
    """The demo gives way to real clusters, unless the rule names it."""
    rule, user = subscription.terms, subscription.user
    clusters = Cluster.objects.visible_to(user) if user else Cluster.objects.all()
    if user and rule.tenant_id and not Tenant.objects.visible_to(user).filter(pk=rule.tenant_id).exists():
        return []
    found = list(clusters.filter(pk=rule.cluster_id) if rule.cluster_id else clusters)
    return [cluster for cluster in found if cluster.origin != Cluster.Origin.DEMO] or found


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
