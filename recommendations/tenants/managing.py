"""Adding, changing and removing tenants: what pages and the API both call."""

import re
from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.text import slugify

from monitoring.accounts.tenants import assign_namespaces, tenant_finder
from monitoring.errors import InputError
from monitoring.jobs.queue import enqueue
from monitoring.kube.policies import is_system
from monitoring.kube.selectors import parse_selector
from monitoring.kube.snapshot import Snapshot
from monitoring.models import Cluster, Namespace, Tenant, User
from recommendations.planners.quotas.bounds import TenantNamespaces
from recommendations.tenants import JOB

FIELDS = ("name", "contact", "namespaces", "selector")
MAX_NAMESPACES = 2000
_PATTERN = re.compile(r"[a-z0-9*]([-a-z0-9*]{0,61}[a-z0-9*])?")


@transaction.atomic
def save(
    cluster: Cluster, fields: Mapping[str, Any], tenant: Tenant | None = None, *, by: User | None = None
) -> Tenant:
    """Adds a tenant, or changes the given `FIELDS` of one. Raises Django's ValidationError."""
    cluster.lock()
    tenant = tenant or Tenant(cluster=cluster)
    for name, value in fields.items():
        setattr(tenant, name, value)
    names = (name for entry in tenant.namespaces for name in re.findall(r"[^\s,;]+", entry.lower()))
    tenant.namespaces = list(dict.fromkeys(names))
    tenant.clean_fields()
    if problems := _problems(tenant):
        raise ValidationError(problems)
    tenant.save()
    _changed(cluster, by)
    return tenant


@transaction.atomic
def remove(tenant: Tenant, *, by: User | None = None) -> None:
    """Its grants go with it. Closed statements keep its lines."""
    tenant.cluster.lock()
    tenant.delete()
    _changed(tenant.cluster, by)


@transaction.atomic
def add_by_label(cluster: Cluster, label: str, *, by: User | None = None) -> list[Tenant]:
    """A tenant for each value that this label has on namespaces without one."""
    cluster.lock()
    free = Namespace.objects.filter(cluster=cluster, tenant=None).values_list("name", "labels")
    values = {labels[label] for name, labels in free if labels.get(label) and not is_system(name)}
    if not values:
        raise InputError(f"No namespace without a tenant has the label {label[:80]!r}.")
    added, taken = [], set(cluster.tenants.values_list("name", flat=True))
    for value in sorted(values):
        tenant = Tenant(cluster=cluster, name=slugify(value.replace(".", "-")), selector=f"{label}={value}")
        if tenant.name in taken:
            raise InputError(f"{tenant.selector} would make a second tenant named {tenant.name}.")
        parse_selector(tenant.selector)  # a dump's labels need not be valid
        taken.add(tenant.name)
        added.append(tenant)
    Tenant.objects.bulk_create(added)
    _changed(cluster, by)
    return added


def owners_of(cluster: Cluster, snapshot: Snapshot) -> dict[str, int | None]:
    """Each namespace's tenant."""
    find = tenant_finder(cluster)
    unlisted = {workload.ref.namespace for workload in snapshot.workloads} - snapshot.namespace_by_name.keys()
    return {name: find(name, {}) for name in unlisted} | {
        namespace.name: find(namespace.name, namespace.labels) for namespace in snapshot.namespaces
    }


def tenant_namespaces(cluster: Cluster, snapshot: Snapshot) -> TenantNamespaces:
    return TenantNamespaces(frozenset(name for name, pk in owners_of(cluster, snapshot).items() if pk))


def _changed(cluster: Cluster, by: User | None) -> None:
    assign_namespaces(cluster)
    if cluster.polled_at:
        enqueue(JOB, cluster, by=by)
        enqueue("recheck", cluster, by=by)


def _problems(tenant: Tenant) -> dict[str, str]:
    problems, others = {}, list(tenant.cluster.tenants.exclude(pk=tenant.pk))
    if any(other.name.lower() == tenant.name.lower() for other in others):
        problems["name"] = f"There is already a tenant named {tenant.name}."
    try:
        parse_selector(tenant.selector)
    except InputError as error:
        problems["selector"] = str(error)
    claimed = {name: other for other in others for name in other.namespaces}
    if not tenant.namespaces and not tenant.selector.strip():
        problems["namespaces"] = "Name at least one namespace, or give a label selector."
    elif len(tenant.namespaces) > MAX_NAMESPACES:
        problems["namespaces"] = f"Name at most {MAX_NAMESPACES:,}; a wildcard or a label can cover more."
    elif invalid := [name for name in tenant.namespaces if not _PATTERN.fullmatch(name)]:
        problems["namespaces"] = f"{invalid[0][:80]!r} is not a namespace: use letters, digits, '-' and '*'."
    elif twice := [name for name in tenant.namespaces if name in claimed]:
        problems["namespaces"] = f"{twice[0]} already belongs to the tenant {claimed[twice[0]]}."
    return problems
