"""Steps that end one pod: by eviction, by force, or through its JupyterHub."""

from datetime import timedelta

from monitoring.collecting import hub
from monitoring.errors import SourceError
from monitoring.sources.jupyterhub import Hub
from monitoring.sources.transport import Reply, Transport
from recommendations.actions.api_server import ApiServer, Object, require_accepted
from recommendations.actions.steps import Needless, Refusal, Remove, eviction
from recommendations.actions.turn import Turn
from recommendations.changes.change import Target

HUB_TIMEOUT = timedelta(seconds=60)
SPLIT_BRAIN = (
    "It is a StatefulSet's pod on node {}, which is not known to be Ready. It may still be running, and a "
    "second with its identity could corrupt data. Bring the node back, or delete the Node once the machine "
    "is known to be off."
)


def read_pod(server: ApiServer, namespace: str, name: str, uid: str) -> Object | None:
    """None if it is gone, or if its name has passed to another pod."""
    pod = server.read(Target("v1", "Pod", name, namespace))
    return pod if pod and pod["metadata"]["uid"] == uid else None


def controller_of(pod: Object) -> Object:
    return next((o for o in pod["metadata"].get("ownerReferences", ()) if o.get("controller")), {})


def is_leaving(pod: Object | None) -> bool:
    return pod is None or "deletionTimestamp" in pod["metadata"]


def is_ready(holder: Object | None) -> bool:
    conditions = holder.get("status", {}).get("conditions", ()) if holder else ()
    return any(c["type"] == "Ready" and c["status"] == "True" for c in conditions)


def try_eviction(server: ApiServer, pod: Object, *, dry: bool) -> Reply:
    meta = pod["metadata"]
    # With a grace period of 0, an eviction would be a force deletion.
    grace = max(1, pod["spec"].get("terminationGracePeriodSeconds", 30))
    body = eviction(meta["namespace"], meta["name"], meta["uid"], gracePeriodSeconds=grace)
    reply = server.send("POST", f"{_path(server, pod)}/eviction", body, dry=dry)
    if reply.status == 500 and "more than one PodDisruptionBudget" in reply.message:
        raise Refusal("Several disruption budgets cover it, so the API server refuses to evict it.")
    return reply


def evict(turn: Turn, pod: Object) -> None:
    """Waits for a disruption budget, or for throttling, to allow it."""
    meta, replies = pod["metadata"], []

    def attempt() -> Reply | None:
        # The budget is spent before the UID is checked, so a stale eviction would use it up.
        if is_leaving(read_pod(turn.server, meta["namespace"], meta["name"], meta["uid"])):
            raise Refusal("The pod left by itself before it could be evicted.")
        replies.append(try_eviction(turn.server, pod, dry=False))
        return None if replies[-1].status == 429 else replies[-1]

    require_accepted(turn.wait("the eviction to be allowed", attempt) or replies[-1])


def rehearse(server: ApiServer, step: Remove) -> Remove:
    pod = _removable(server, step)
    require_accepted(_force(server, pod, dry=True) if step.force else try_eviction(server, pod, dry=True))
    return step


def carry_out(turn: Turn, step: Remove) -> str:
    try:
        pod = _removable(turn.server, step)
    except Needless:
        if turn.has_begun:
            return "Removed before the worker was interrupted."
        raise
    was_interrupted = turn.has_begun
    turn.begin({"pod": step.pod, "uid": step.uid, "node": pod["spec"].get("nodeName")}, None)
    if step.force:
        require_accepted(_force(turn.server, pod, dry=False))
        finalizers = pod["metadata"].get("finalizers")
        return f"It stays listed until its finalizers go: {', '.join(finalizers)}." if finalizers else ""
    if step.hub_server and not was_interrupted and _stopped_by_hub(turn, *step.hub_server):
        return "JupyterHub is stopping it."
    evict(turn, pod)
    return "Evicted."


def _removable(server: ApiServer, step: Remove) -> Object:
    pod = read_pod(server, step.subject.namespace, step.pod, step.uid)
    if pod is None or (is_leaving(pod) and not step.force):
        raise Needless("That pod has gone already, or is on its way.")
    if step.unless_ready and is_ready(pod):
        raise Needless("It is Ready again.")
    node = pod["spec"].get("nodeName")
    is_member = step.force and node and controller_of(pod).get("kind") == "StatefulSet"
    if is_member and not is_ready(server.read(Target("v1", "Node", node))):
        raise Refusal(SPLIT_BRAIN.format(node))
    return pod


def _path(server: ApiServer, pod: Object) -> str:
    return server.path(Target("v1", "Pod", pod["metadata"]["name"], pod["metadata"]["namespace"]))


def _force(server: ApiServer, pod: Object, *, dry: bool) -> Reply:
    options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
    body = {"apiVersion": "v1", "kind": "DeleteOptions", **options}
    return server.send("DELETE", _path(server, pod), body, dry=dry)


def _stopped_by_hub(turn: Turn, user: str, server_name: str) -> bool:
    """False if the hub's token only reads. The hub notices by itself when a server's pod has gone."""
    source = turn.run.cluster.sources.filter(kind=hub.KIND).first()
    if source is None:
        return False
    path = f"/hub/api/users/{user}/" + (f"servers/{server_name}" if server_name else "server")
    with Transport(source.config(Hub).connection(), HUB_TIMEOUT) as transport:
        reply = transport.request("DELETE", path)
    if not reply.ok and reply.status not in (403, 404):
        raise SourceError(f"JupyterHub answered {reply.status} when asked to stop the server.")
    return reply.ok
