"""Settings kept in git: thresholds, exemptions, tenants and alert rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import msgspec
from django.core.exceptions import ValidationError

from monitoring import registry
from monitoring.alerts import rules
from monitoring.checks.settings_file import settings_from
from monitoring.collecting.clusters import configure_check
from monitoring.errors import InputError
from monitoring.models import AlertRule, Cluster
from recommendations.tenants import managing

T = TypeVar("T")


class _Tenant(msgspec.Struct, forbid_unknown_fields=True):
    namespaces: list[str] = []
    selector: str = ""
    contact: str = ""


class _Cluster(msgspec.Struct, forbid_unknown_fields=True):
    checks: dict[str, Any] | None = None
    tenants: dict[str, Any] | None = None


class _File(msgspec.Struct, forbid_unknown_fields=True):
    clusters: dict[str, Any] = {}
    alert_rules: dict[str, Any] | None = None


def apply(document: object, source: str, *, prune: bool = False) -> list[str]:
    """Call in a transaction. A section that is left out is left alone. Returns what changed."""
    with _naming(source):
        declared = msgspec.convert(document, _File, strict=False)
    changes: list[str] = []
    for name, wanted in _each(declared.clusters, _Cluster, f"{source}: cluster").items():
        if (cluster := Cluster.objects.filter(name=name).first()) is None:
            raise InputError(f"{source}: there is no cluster named {name}; add it first")
        if wanted.checks is not None:
            changes += _apply_checks(cluster, wanted.checks, f"{source}: {name}")
        if wanted.tenants is not None:
            tenants = _each(wanted.tenants, _Tenant, f"{source}: {name}: tenant")
            changes += _apply_tenants(cluster, tenants, f"{source}: {name}", prune)
    if declared.alert_rules is not None:
        changes += _apply_rules(
            _each(declared.alert_rules, rules.RuleFields, f"{source}: alert rule"), source, prune
        )
    return changes


def _each(entries: dict[str, Any], shape: type[T], place: str) -> dict[str, T]:
    """One by one, since msgspec's errors leave out the key."""
    converted = {}
    for name, entry in entries.items():
        with _naming(f"{place} {name}"):
            converted[name] = msgspec.convert(entry, shape, strict=False)
    return converted


@contextmanager
def _naming(place: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"{place}: {' '.join(error.messages)}") from None
    except (msgspec.ValidationError, InputError) as error:
        raise InputError(f"{place}: {error}") from None


def _apply_checks(cluster: Cluster, given: dict[str, Any], source: str) -> Iterator[str]:
    checks = registry.checks()
    for name, settings in settings_from(given, checks, source).items():
        if settings != cluster.settings_of(checks[name]):
            configure_check(cluster, checks[name], settings)
            yield f"changed check {name} of {cluster}"


def _apply_tenants(cluster: Cluster, wanted: dict[str, _Tenant], source: str, prune: bool) -> Iterator[str]:
    existing = {tenant.name: tenant for tenant in cluster.tenants.all()}
    before = {name: _Tenant(t.namespaces, t.selector, t.contact) for name, t in existing.items()}
    for name in sorted(existing.keys() - wanted.keys()) if prune else ():
        managing.remove(existing[name])
        yield f"removed tenant {name} of {cluster}"
    changing = {name: fields for name, fields in wanted.items() if fields != before.get(name)}
    # Released first, so that a namespace can move between tenants whatever their order in the file.
    cluster.tenants.filter(name__in=changing).update(namespaces=[])
    for name, fields in changing.items():
        with _naming(f"{source}: tenant {name}"):
            saved = managing.save(
                cluster, {"name": name, **msgspec.structs.asdict(fields)}, existing.get(name)
            )
        if _Tenant(saved.namespaces, saved.selector, saved.contact) != before.get(name):
            yield f"{'changed' if name in existing else 'added'} tenant {name} of {cluster}"


def _apply_rules(wanted: dict[str, rules.RuleFields], source: str, prune: bool) -> Iterator[str]:
    existing = {rule.name: rule for rule in AlertRule.objects.all()}
    for name in sorted(existing.keys() - wanted.keys()) if prune else ():
        existing[name].delete()
        yield f"removed alert rule {name}"
    for name, fields in wanted.items():
        before = rules.fields_of(existing[name]) if name in existing else None
        with _naming(f"{source}: alert rule {name}"):
            saved = rules.save(msgspec.structs.asdict(fields) | {"name": name}, existing.get(name))
        if rules.fields_of(saved) != before:
            yield f"{'changed' if before else 'added'} alert rule {name}"
