"""How a scheduler orders the nodes that a pod fits on."""

from collections.abc import Mapping
from typing import Annotated, Literal, get_args

import msgspec

from monitoring.errors import InputError, naming
from monitoring.kube.documents import read_document
from monitoring.kube.resources import CPU, MEMORY

Scorer = Literal[
    "least_allocated",
    "most_allocated",
    "balanced",
    "least_used",
    "free_devices",
    "taints",
    "node_affinity",
    "topology_spread",
    "pod_affinity",
    "image_locality",
]
SCORERS: tuple[Scorer, ...] = get_args(Scorer)
Weight = Annotated[int, msgspec.Meta(ge=0, le=100)]

DEFAULT_SCHEDULER = "default-scheduler"


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    weights: dict[Scorer, Weight]
    # Any resource but CPU and memory counts only for the pods that ask for it.
    resources: dict[Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9./_-]+$")], Weight] = msgspec.field(
        default_factory=lambda: {CPU: 1, MEMORY: 1}
    )
    # Like kube-scheduler, it scores only some of 100 or more nodes, and preempts where that hurts least.
    like_kube_scheduler: bool = False


# By scheduler name. Pods of any other scheduler are not modelled.
Policies = Mapping[str, Policy]

_KUBE_SCHEDULER: dict[Scorer, int] = {
    "balanced": 1,
    "taints": 3,
    "node_affinity": 2,
    "topology_spread": 2,
    "pod_affinity": 2,
    "image_locality": 1,
}

POLICIES = {
    "spread": Policy({"least_allocated": 1, **_KUBE_SCHEDULER}, like_kube_scheduler=True),
    "binpack": Policy({"most_allocated": 1, **_KUBE_SCHEDULER}, like_kube_scheduler=True),
    "fair": Policy({"least_used": 1, "free_devices": 3}),
}

# As people write it: for each scheduler name, one of `POLICIES` or weights of their own.
Choices = dict[
    Annotated[str, msgspec.Meta(pattern=r"^[A-Za-z0-9._-]{1,253}$")],
    Literal["spread", "binpack", "fair"] | Policy,
]
DEFAULT_CHOICES: Choices = {DEFAULT_SCHEDULER: "spread", "yunikorn": "fair"}


def chosen(choices: Choices) -> Policies:
    return {
        name: POLICIES[choice] if isinstance(choice, str) else choice
        for name, choice in (DEFAULT_CHOICES | choices).items()
    }


def choices_from(document: object) -> Choices:
    if not isinstance(document, dict):
        raise InputError("expected a policy for each scheduler name, as in `default-scheduler: binpack`")
    choices: Choices = {}
    for name, choice in document.items():
        try:
            choices |= msgspec.convert({name: choice.lower() if isinstance(choice, str) else choice}, Choices)
        except msgspec.ValidationError as error:
            cause = str(error).replace("$[...]", str(name))
            raise InputError(f"{cause}; a policy is {', '.join(POLICIES)} or a map of weights") from None
    return choices


def read_choices(data: bytes | str, source: str) -> Choices:
    with naming(source):
        return choices_from(read_document(data, source))


DEFAULT_POLICIES = chosen({})


def with_default(policy: str, policies: Policies = DEFAULT_POLICIES) -> Policies:
    """`policies`, with the default scheduler following the named one of `POLICIES`."""
    return {**policies, DEFAULT_SCHEDULER: POLICIES[policy]}
