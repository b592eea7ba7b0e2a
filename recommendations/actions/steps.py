"""The steps that actions are made of, as data."""

import shlex
from typing import Literal, Self

import msgspec
from msgspec.structs import replace

from monitoring.errors import ExplainedError
from monitoring.kube.pods import Ref
from recommendations.changes.change import Change
from recommendations.planners.rebalance.plan import Move, RebalanceOptions


class Refusal(ExplainedError):
    """Why a step or a whole action must not go ahead. Nothing was written for it."""


class Needless(Exception):
    """The cluster is already as the step would leave it."""


class Step(msgspec.Struct, frozen=True, kw_only=True, tag_field="type"):
    subject: Ref
    text: str
    warnings: tuple[str, ...] = ()
    refusal: str = ""  # why it is left out
    needs_previous: bool = False  # it is left out if the step before it is
    reverts: tuple[int, ...] = ()  # the stored steps that it undoes

    def refused(self, why: str) -> Self:
        return replace(self, refusal=why)


class Note(Step, frozen=True, kw_only=True, tag="note"):
    """Something that was asked for and is left out, for which there is no write to describe."""


class Write(Step, frozen=True, kw_only=True, tag="write"):
    change: Change
    # Its `before` values must be found in the cluster, or are read from it by the preview. Until then they
    # are as the snapshot has them, or unknown.
    prior: Literal["required", "snapshot", "unknown"] = "snapshot"

    @property
    def is_reversible(self) -> bool:
        # Deleting a namespace would take whatever has been put in it since.
        return self.prior != "unknown" and self.change.target.kind != "Namespace"


class Remove(Step, frozen=True, kw_only=True, tag="remove"):
    pod: str
    uid: str
    force: bool = False
    unless_ready: bool = False  # a hanging pod may recover after the preview
    hub_server: tuple[str, str] | None = None  # the user and server that JupyterHub is asked to stop


class Relocate(Step, frozen=True, kw_only=True, tag="move"):
    move: Move
    options: RebalanceOptions


AnyStep = Note | Write | Remove | Relocate


def removal_commands(step: Remove | Relocate) -> str:
    """For a POSIX shell. kubectl has no command that evicts one pod, and `delete` ignores budgets."""
    namespace = step.subject.namespace
    if isinstance(step, Remove) and step.force:
        words = ["delete", "pod", f"--namespace={namespace}", "--grace-period=0", "--force", "--", step.pod]
        return shlex.join(["kubectl", *words]) + "\n"
    pod, uid = (step.pod, step.uid) if isinstance(step, Remove) else (step.move.pod, step.move.uid)
    body = shlex.quote(msgspec.json.encode(eviction(namespace, pod, uid)).decode())
    path = shlex.quote(f"/api/v1/namespaces/{namespace}/pods/{pod}/eviction")
    evict = f"printf %s {body} | kubectl create --raw {path} --filename -\n"
    if isinstance(step, Remove):
        return evict
    # Run back to back, the moves could take down every replica of a workload.
    lines = evict + "echo 'Press Enter once its replacement is Ready.'; read -r _\n"
    node = shlex.quote(step.move.source)
    return f"kubectl cordon -- {node}\n{lines}kubectl uncordon -- {node}\n" if step.move.cordon else lines


def eviction(namespace: str, pod: str, uid: str, **options: object) -> dict[str, object]:
    return {
        "apiVersion": "policy/v1",
        "kind": "Eviction",
        "metadata": {"namespace": namespace, "name": pod},
        "deleteOptions": ({"preconditions": {"uid": uid}} if uid else {}) | options,
    }
