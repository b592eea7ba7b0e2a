from monitoring.models.accounts import Grant, Tenant, Token, User
from monitoring.models.cluster import Cluster, Source
from monitoring.models.finding import CheckRun, Finding, FindingEvent
from monitoring.models.job import Job
from monitoring.models.poll import Poll, StoredSnapshot
from monitoring.models.state import Container, Namespace, Node, Pod, Pool, Workload

__all__ = [
    "CheckRun",
    "Cluster",
    "Container",
    "Finding",
    "FindingEvent",
    "Grant",
    "Job",
    "Namespace",
    "Node",
    "Pod",
    "Poll",
    "Pool",
    "Source",
    "StoredSnapshot",
    "Tenant",
    "Token",
    "User",
    "Workload",
]
