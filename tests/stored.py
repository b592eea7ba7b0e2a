"""Builders for what lives in the database."""

from django.utils import timezone

from monitoring.accounts.tenants import assign_namespaces
from monitoring.collecting.publish import publish
from monitoring.jobs.running import execute
from monitoring.models import Cluster, Grant, Job, Tenant, User
from tests.builders import snapshot


def stored_cluster(*objects, name="prod", at=None, forbidden=(), **fields):
    """Publishes the manifests, or lists of them, as a poll at `at` would. The same name publishes again."""
    cluster, _ = Cluster.objects.get_or_create(name=name, defaults=fields)
    at = at or timezone.now()
    publish(cluster, snapshot(*objects, at=at, forbidden=forbidden), at)
    return cluster


def tenant(cluster, name, *namespaces, **fields):
    created = Tenant.objects.create(
        cluster=cluster, name=name, namespaces=list(namespaces or [name]), **fields
    )
    assign_namespaces(cluster)
    return created


def member(username, cluster=None, *, role="viewer", of=None):
    """A user with a grant on the cluster or on its tenant `of`; with no cluster, an outsider."""
    user = User.objects.create_user(username, f"{username}@example.test")
    if cluster:
        Grant.objects.create(user=user, cluster=cluster, tenant=of, role=role)
    return user


def run_jobs(*kinds):
    """Runs the queued jobs of these kinds here and now. Returns them as they ended."""
    ids = list(Job.objects.filter(kind__in=kinds, due_at__lte=timezone.now()).values_list("pk", flat=True))
    for job_id in ids:
        execute(job_id)
    return list(Job.objects.filter(pk__in=ids).order_by("pk"))
