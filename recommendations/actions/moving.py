"""Steps that move one pod: check again, evict, wait for the replacement, and judge where it landed."""

from monitoring.collecting.polling import READ_TIMEOUT
from monitoring.errors import ExplainedError
from monitoring.kube import wording
from monitoring.sources.live import read_cluster
from recommendations.actions import cordons, removing
from recommendations.actions.api_server import ApiServer, Object, require_accepted
from recommendations.actions.steps import Needless, Refusal, Relocate
from recommendations.actions.turn import Turn
from recommendations.changes.change import Target
from recommendations.planners.rebalance.recheck import Recheck, node_shares
from recommendations.scheduling.settings import policies_of


class Setback(ExplainedError):
    """The pod was evicted, and that did not go as planned."""


def rehearse(server: ApiServer, step: Relocate) -> Relocate:
    if step.move.cordon:
        cordons.rehearse(server, step.move.source)
    require_accepted(removing.try_eviction(server, _required_pod(server, step), dry=True))
    return step


def carry_out(turn: Turn, step: Relocate) -> str:
    if not turn.has_begun or not removing.is_leaving(_pod(turn.server, step)):
        _evict(turn, step)
    placed = turn.wait("the replacement to get a node", lambda: _replacement(turn, step))
    cordons.lift(turn.server, turn.row)
    if placed is None:
        raise Setback(f"The pod was evicted, but no replacement got a node in {turn.rules.wait_seconds} s.")
    node = placed["spec"]["nodeName"]
    landed = f"{placed['metadata']['name']} landed on {node}"
    if not turn.wait(f"the replacement on {node} to be Ready", lambda: _has_settled(turn, step) or None):
        raise Setback(f"{landed}, but had not taken over after {turn.rules.wait_seconds} s.")
    if node == step.move.source:
        raise Setback(f"{landed}, the node that it was to leave.")
    snapshot = read_cluster(turn.run.cluster.connection, timeout=READ_TIMEOUT)
    load = node_shares(snapshot, step.options.by).get(node)
    if load is not None and load > step.options.ceiling:
        raise Setback(f"{landed}, which is now over the ceiling at {wording.percent(load)}.")
    return f"{landed} and is Ready."


def _pod(server: ApiServer, step: Relocate) -> Object | None:
    return removing.read_pod(server, step.move.namespace, step.move.pod, step.move.uid)


def _required_pod(server: ApiServer, step: Relocate) -> Object:
    pod = _pod(server, step)
    if pod is None or removing.is_leaving(pod):
        raise Refusal(f"Pod {step.move.pod} has gone or been recreated since the plan was made.")
    return pod


def _evict(turn: Turn, step: Relocate) -> None:
    cluster, move = turn.run.cluster, step.move
    recheck = Recheck(
        read_cluster(cluster.connection, timeout=READ_TIMEOUT), step.options, policies_of(cluster)
    )
    pod = _required_pod(turn.server, step)
    if recheck.is_needless(move):
        raise Needless(f"{move.source} is no longer over the ceiling.")
    if objection := recheck.objection(move):
        raise Refusal(f"The move is no longer safe: {objection}.")
    owner = removing.controller_of(pod)
    controller = turn.server.read(Target(owner["apiVersion"], owner["kind"], owner["name"], move.namespace))
    if controller is None:
        raise Refusal(f"{owner['kind']} {owner['name']} no longer exists, so nothing would replace the pod.")
    selector = controller["spec"]["selector"]
    labels = selector if owner["kind"] == "ReplicationController" else selector.get("matchLabels", {})
    known = [sibling["metadata"]["uid"] for sibling in turn.server.pods(move.namespace, labels)]
    before, after = {"pod": move.pod, "uid": move.uid, "node": move.source}, {"likely node": move.destination}
    turn.begin(before, after, labels=labels, owner=owner["uid"], known=known)
    if move.cordon:
        cordons.cordon(turn, move.source)
    removing.evict(turn, pod)


def _replacement(turn: Turn, step: Relocate) -> Object | None:
    """The newest pod that its controller has made since, once that has a node."""
    memo = turn.row.memo
    new = [
        pod
        for pod in turn.server.pods(step.move.namespace, memo["labels"])
        if removing.controller_of(pod).get("uid") == memo["owner"]
        and pod["metadata"]["uid"] not in memo["known"]
        and pod["spec"].get("nodeName")
    ]
    return max(new, key=lambda pod: pod["metadata"]["creationTimestamp"], default=None)


def _has_settled(turn: Turn, step: Relocate) -> bool:
    new = _replacement(turn, step)
    has_started = new is not None and (removing.is_ready(new) or new["status"].get("phase") == "Succeeded")
    return has_started and _pod(turn.server, step) is None
