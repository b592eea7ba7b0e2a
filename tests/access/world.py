"""All rows of the URL table, and the stored things that they name."""

import importlib
from pathlib import Path
from types import SimpleNamespace

from monitoring.models import User
from tests import builders
from tests.access import CLUSTER, HIDDEN, OWN_NAMESPACE
from tests.stored import member, stored_cluster, tenant

MODULES = [
    importlib.import_module(f"tests.access.{p.stem}") for p in sorted(Path(__file__).parent.glob("rows_*.py"))
]
ROWS = [row for module in MODULES for row in module.ROWS]


def manifests():
    risky = {"cpu": "100m", "memory": "256Mi", "cpu_limit": "8", "memory_limit": "4Gi"}
    return [
        builders.node("node-1"),
        builders.node("node-2"),
        builders.deployment("web", namespace=OWN_NAMESPACE, on=["node-1", "node-2"], **risky),
        builders.deployment(f"{HIDDEN}-api", namespace=f"{HIDDEN}-team", on=["node-1", "node-1"], **risky),
    ]


def build_world():
    cluster = stored_cluster(*manifests(), name=CLUSTER)
    own, other = tenant(cluster, OWN_NAMESPACE), tenant(cluster, f"{HIDDEN}-team")
    users = {"site admin": User.objects.create_superuser("admin"), "outsider": member("outsider")}
    for role in ("viewer", "editor", "admin"):
        users[f"cluster {role}"] = member(f"cluster-{role}", cluster, role=role)
        users[f"tenant {role}"] = member(f"tenant-{role}", cluster, role=role, of=own)
    built = SimpleNamespace(cluster=cluster, tenant=own, other_tenant=other, users=users)
    for module in MODULES:
        if hasattr(module, "prepare"):
            module.prepare(built)
    return built
