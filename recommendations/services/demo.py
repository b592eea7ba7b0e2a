"""The demo's services."""

import msgspec

from monitoring.models import Cluster
from recommendations.actions import audit
from recommendations.services.definition import ServiceSpec

_SERVICES = {
    "search": ServiceSpec(workloads=("portal/search",)),
    "risk-models": ServiceSpec(workloads=("scoring/*-model", "scoring/feature-cache", "scoring/explainer")),
    "cloud-pak-catalog": ServiceSpec(workloads=("cpd/catalog-api", "cpd/asset-files-api")),
    "warehouse": ServiceSpec(
        workloads=("warehouse/*",),
        sizes={"small": {"query-worker": 4}, "medium": {"query-worker": 8}, "large": {"query-worker": 14}},
        quiesce_at="0 21 * * fri",
        resume_at="0 6 * * mon",
    ),
}


def add_services(cluster: Cluster) -> None:
    for name, spec in _SERVICES.items():
        service = cluster.services.create(name=name, definition=msgspec.to_builtins(spec))
        audit.record_setting(cluster, None, f"Define the service {name}", None, service.definition)
