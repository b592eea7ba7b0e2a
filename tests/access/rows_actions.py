from django.core import signing

from monitoring.models import Runtime
from recommendations.actions import auto_stop, gate
from recommendations.actions.requests import Quiesce, StopRuntime
from recommendations.actions.rules import Rules, set_rules
from recommendations.models import Action
from recommendations.services import managing
from recommendations.services.definition import ServiceSpec
from tests.access import AUDIENCES, HIDDEN, OWN_NAMESPACE, Row
from tests.stored import run_jobs

SERVICE = {"name": f"{HIDDEN}-service"}
QUIESCE = {"action": "quiesce", "service": SERVICE["name"]}
DEFINITION = {"workloads": f"{OWN_NAMESPACE}/*", "time_zone": "UTC", "operator_quiesce_value": "true"}
RULES = {"max_disruptions": 5, "max_changes": 5, "wait_seconds": 5, "auto_stop_notice_minutes": 5}
ANY_RUNTIME = AUDIENCES["admin"] | {"tenant admin"}


def stop(name, namespace=OWN_NAMESPACE):
    return {"action": "stop-runtime", "namespace": namespace, "kind": "Pod", "name": name}


def add_runtime(cluster, name, owner, namespace=OWN_NAMESPACE):
    figures = ("cpu_requested_m", "memory_requested_bytes", "gpus", "warning_seconds", "limit_seconds")
    fields = dict.fromkeys(figures, 1) | {"platform": "jupyterhub", "state": "unknown", "activity": b"\x80"}
    return Runtime.objects.create(
        cluster=cluster, namespace=namespace, kind="Pod", name=name, owner=owner, pods=[name], **fields
    )


def prepare(world):
    admin, cluster = world.users["site admin"], world.cluster
    for owner in ("tenant-editor", "tenant-viewer", "cluster-editor"):
        world.runtime = add_runtime(cluster, f"of-{owner}", owner)
    add_runtime(cluster, f"{HIDDEN}-notebook", "tenant-editor", f"{HIDDEN}-team")
    managing.save(cluster, SERVICE["name"], ServiceSpec(workloads=(f"{HIDDEN}-team/*",)), admin)
    world.quiesce = gate.propose(admin, cluster, Quiesce(service=SERVICE["name"]))
    run_jobs("preview-action", "services")
    world.stop = gate.propose(
        admin, cluster, StopRuntime(namespace=OWN_NAMESPACE, kind="Pod", name="of-tenant-editor")
    )
    auto_stop.keep_running(world.runtime)
    set_rules(cluster, Rules(enabled=True), admin)
    Action.objects.update(state="ready", is_rehearsed=True, previewed_at=world.stop.created_at)


def quiesce(**others):
    return lambda world: {"pk": world.quiesce.pk, **others}


def stopping(world):
    return {"pk": world.stop.pk}


def link(world):
    return {
        "token": signing.dumps([world.runtime.pk, world.cluster.pk, *world.runtime.ref], salt="keep-running")
    }


PROPOSALS = [
    ("admin", QUIESCE),
    ("admin", {"action": "rebalance"}),
    ("admin", {"action": "rightsize", "namespace": OWN_NAMESPACE}),
    ("admin", {"action": "apply-quotas", "namespace": OWN_NAMESPACE}),
    ("admin", {"action": "clean-up", "namespace": OWN_NAMESPACE}),
    ("admin", stop("of-tenant-editor") | {"action": "force-delete"}),
    ("admin", stop(f"{HIDDEN}-notebook", f"{HIDDEN}-team")),
    (ANY_RUNTIME, stop("of-tenant-viewer")),
    (ANY_RUNTIME | {"tenant editor"}, stop("of-tenant-editor")),
    (ANY_RUNTIME | {"cluster editor"}, stop("of-cluster-editor")),
]

ROWS = [
    *(
        Row(name, who, method="post", data=data)
        for who, data in PROPOSALS
        for name in ("actions", "api:action-propose")
    ),
    Row("actions", "tenant"),
    Row("audit", "tenant"),
    Row("api:actions", "user"),
    Row("api:audit", "user"),
    *(Row(name, "cluster", quiesce()) for name in ("action", "api:action")),
    *(Row(name, "tenant", stopping) for name in ("action", "api:action")),
    *(Row(name, "cluster", quiesce(form="kubectl")) for name in ("action-export", "api:action-export")),
    *(Row("action", "admin", quiesce(), "post", {"do": do}) for do in ("confirm", "cancel", "again", "undo")),
    *(Row(f"api:action-{do}", "admin", quiesce(), "post") for do in ("confirm", "cancel", "undo")),
    Row("api:action-confirm", ANY_RUNTIME | {"tenant editor"}, stopping, "post"),
    Row("action-settings", "admin"),
    Row("action-settings", "admin", method="post", data=RULES, status=302),
    Row("api:action-settings", "cluster"),
    Row("api:action-settings", "admin", method="patch", data=RULES),
    *(Row(name, "cluster") for name in ("services", "api:services")),
    *(Row(name, "cluster", SERVICE) for name in ("service", "api:service", "api:service-workloads")),
    Row("services", "admin", method="post", data=DEFINITION | {"name": "shop"}, status=302),
    Row("service", "admin", SERVICE, "post", DEFINITION | {"form": "definition"}, status=302),
    Row("service", "admin", SERVICE, "post", {"form": "remove"}, status=302),
    Row("api:service", "admin", SERVICE, "put", {"workloads": ["a/b"]}),
    Row("api:service", "admin", SERVICE, "delete"),
    Row("api:stop-notices", "admin"),
    Row("api:keep-running", ANY_RUNTIME | {"cluster editor"}, lambda world: {"pk": world.runtime.pk}, "post"),
    Row("keep-running", "public", link),
    Row("keep-running", "public", link, "post"),
]
