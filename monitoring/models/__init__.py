from monitoring.models.accounts import Grant, GroupRole, Tenant, Token, User
from monitoring.models.cluster import Cluster, Source
from monitoring.models.digest import DigestMark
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
    "CheckRun",
    "Cluster",
    "Container",
    "DigestMark",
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
    "Tenant",
    "Token",
    "UsageDay",
    "UsageSample",
    "UsageSeries",
    "User",
    "Workload",
]
