"""Writing the audit log. Call these in the transaction that records the same event."""

import msgspec

from monitoring.models import Cluster, User
from recommendations.models import Action, ActionStep, AuditEntry

AUTOMATIC = "(automatic)"  # no username has brackets


def record_setting(cluster: Cluster, by: User | None, what: str, before: object, after: object) -> None:
    _add(
        cluster,
        by.get_username() if by else AUTOMATIC,
        what=what,
        before=before,
        after=after,
        outcome="saved",
    )


def record_action(action: Action, outcome: str, detail: str = "", by: User | None = None) -> None:
    _add_for(
        action, by.get_username() if by else action.actor, what=action.title, outcome=outcome, detail=detail
    )


def record_step(
    row: ActionStep, outcome: str, detail: str = "", before: object = None, after: object = None
) -> None:
    states = {"before": msgspec.to_builtins(before), "after": msgspec.to_builtins(after)}
    subject = f"{row.kind} {row.namespace}/{row.name}"
    _add_for(
        row.action, row.action.actor, what=row.text, subject=subject, outcome=outcome, detail=detail, **states
    )


def _add_for(action: Action, who: str, **fields: object) -> None:
    _add(action.cluster, who or AUTOMATIC, action_number=action.pk, namespace=action.namespace, **fields)


def _add(cluster: Cluster, who: str, **fields: object) -> None:
    AuditEntry.objects.create(cluster=cluster, cluster_name=cluster.name, who=who, **fields)
