"""Saving alert rules: what pages, the API and `guardrails apply` all call."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeVar

import msgspec
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Prefetch, QuerySet

from monitoring import registry
from monitoring.accounts.scopes import resolve
from monitoring.checks.base import Severity
from monitoring.models import AlertRule, Channel, Cluster, Subscription, User

T = TypeVar("T")


class RuleFields(msgspec.Struct, forbid_unknown_fields=True):
    """A rule, with everything that it refers to by name."""

    name: str = ""
    enabled: bool = True
    cluster: str | None = None
    tenant: str | None = None
    checks: list[str] = []
    severity: Literal["info", "warning", "critical"] = "warning"
    schedule: Literal["at-once", "daily", "weekly"] = "at-once"
    minutes_between: int = 10
    users: list[str] = []
    channels: list[str] = []


def with_recipients(rules: QuerySet[AlertRule]) -> QuerySet[AlertRule]:
    recipients = Subscription.objects.select_related("user", "channel").defer("told").order_by("pk")
    return rules.select_related("tenant").prefetch_related("cluster", Prefetch("subscriptions", recipients))


def fields_of(rule: AlertRule) -> dict[str, Any]:
    subscriptions = rule.subscriptions.all()
    return {
        "name": rule.name,
        "enabled": rule.enabled,
        "cluster": rule.cluster and rule.cluster.name,
        "tenant": rule.tenant and rule.tenant.name,
        "checks": rule.checks,
        "severity": str(Severity(rule.severity)),
        "schedule": str(rule.schedule),
        "minutes_between": rule.minutes_between,
        "users": sorted(each.user.username for each in subscriptions if each.user),
        "channels": sorted(each.channel.name for each in subscriptions if each.channel),
    }


@transaction.atomic
def save(fields: Mapping[str, Any], rule: AlertRule | None = None, *, by: User | None = None) -> AlertRule:
    """Adds a rule, or changes the given `RuleFields` of one. Raises Django's ValidationError."""
    try:
        wanted = msgspec.convert((fields_of(rule) if rule else {}) | dict(fields), RuleFields)
    except msgspec.ValidationError as error:
        raise ValidationError(str(error)) from None
    rule = AlertRule.objects.select_for_update().get(pk=rule.pk) if rule else AlertRule()
    cluster_before = rule.cluster_id
    rule.cluster, rule.tenant = resolve(wanted.cluster, wanted.tenant, by)
    rule.checks = [check.name for check in _named("checks", wanted.checks, registry.checks().items())]
    rule.name, rule.enabled, rule.schedule = wanted.name.strip(), wanted.enabled, wanted.schedule
    rule.severity, rule.minutes_between = Severity[wanted.severity.upper()].value, wanted.minutes_between
    rule.full_clean()
    users = _named("users", wanted.users, ((each.username, each) for each in User.objects.all()))
    channels = _named("channels", wanted.channels, ((each.name, each) for each in Channel.objects.all()))
    rule.save()
    if rule.cluster_id != cluster_before:
        rule.deliveries.update(rule=None)  # or its new cluster's admins would read the old subjects
    # Those who stay keep what they were told, and whether they unsubscribed.
    rule.subscriptions.exclude(user__in=users).exclude(channel__in=channels).delete()
    recipients = [Subscription(rule=rule, user=each) for each in users]
    recipients += [Subscription(rule=rule, channel=each) for each in channels]
    Subscription.objects.bulk_create(recipients, ignore_conflicts=True)
    return rule


def add_demo_rule(cluster: Cluster) -> None:
    """It has no recipients, so it shows a preview and sends nothing."""
    example = {"cluster": cluster, "severity": Severity.CRITICAL.value}
    AlertRule.objects.get_or_create(name=f"Critical findings in {cluster}", defaults=example)


def _named(field: str, names: list[str], existing: Iterable[tuple[str, T]]) -> list[T]:
    exact = dict(existing)
    known = {name.casefold(): each for name, each in exact.items()} | exact
    found = []
    for name in dict.fromkeys(map(str.strip, names)):
        if (each := known.get(name) or known.get(name.casefold())) is None:
            raise ValidationError({field: f"There is no {field.removesuffix('s')} named {name[:80]}."})
        found.append(each)
    return found
