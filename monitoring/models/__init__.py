from monitoring.models.accounts import Grant, GroupRole, Tenant, Token, User
from monitoring.models.alerts import AlertRule, Channel, Delivery, Subscription
from monitoring.models.cluster import Cluster, Source
from monitoring.models.finding import CheckRun, Finding, FindingEvent
from monitoring.models.job import Job
from monitoring.models.poll import Poll, StoredSnapshot
from monitoring.models.runtime import Runtime
from monitoring.models.state import Container, Namespace, Node, Pod, Pool, Workload
from monitoring.models.usage import (
    OpenHour,
    StoredInterim,
    StoredOomKill,
    StoredTrends,
    UsageDay,
    UsageSample,
    UsageSeries,
)

__all__ = [
    "AlertRule",
    "Channel",
    "CheckRun",
    "Cluster",
    "Container",
    "Delivery",
    "Finding",
    "FindingEvent",
    "Grant",
    "GroupRole",
    "Job",
    "Namespace",
    "Node",
    "OpenHour",
    "Pod",
    "Poll",
    "Pool",
    "Runtime",
    "Source",
    "StoredInterim",
    "StoredOomKill",
    "StoredSnapshot",
    "StoredTrends",
    "Subscription",
    "Tenant",
    "Token",
    "UsageDay",
    "UsageSample",
    "UsageSeries",
    "User",
    "Workload",
]
