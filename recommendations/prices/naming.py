"""What the names of instance types and GPUs say, for lists that have no column for it."""

import re

_AWS = re.compile(r"[a-z][a-z0-9-]*\.(nano|micro|small|medium|\d*x?large|metal(-\d+xl)?)")
_AZURE = re.compile(r"standard_([a-z]+)\d+(?:-\d+)?([a-z]*)(.*)")
_GCP = re.compile(r"[a-z]\d[a-z]?-(standard|high\w+|\w+mem|\w+gpu|custom|micro|small|medium)\b.*")
_ARM = re.compile(r"(a1|[a-z]+\d+g[a-z]*(-flex)?)\..*|standard_[a-z]+\d+p[a-z]*_.*|(t2a|[cn]4a|a4x)-.*")
_BURSTABLE = re.compile(r"t\d[a-z]*\..*|standard_b\d.*|(e2|f1|g1)-(micro|small|medium)")
_GPU_FILLER = {
    "nvidia",
    "tesla",
    "amd",
    "instinct",
    "geforce",
    "pcie",
    "sxm",
    "sxm2",
    "sxm4",
    "sxm5",
    "shared",
}


def provider_of(instance_type: str) -> str:
    """The cloud that sells a type, spelled as in a node's providerID; empty if unknown."""
    name = instance_type.lower()
    patterns = {"aws": _AWS, "azure": _AZURE, "gce": _GCP}
    return next((provider for provider, pattern in patterns.items() if pattern.fullmatch(name)), "")


def family_of(instance_type: str) -> str:
    """`m5` for m5.large, `n2` for n2-standard-4 and `dsv5` for Standard_D4s_v5."""
    name = instance_type.lower()
    if azure := _AZURE.fullmatch(name):
        return "".join(azure.groups()).replace("_", "")
    return name.split("." if "." in name else "-")[0]


def arch_of(instance_type: str) -> str:
    return "arm64" if _ARM.fullmatch(instance_type.lower()) else "amd64"


def is_burstable(instance_type: str) -> bool:
    return bool(_BURSTABLE.fullmatch(instance_type.lower()))


def is_sold_without_its_gpus(instance_type: str) -> bool:
    """Google attaches cards to N1 machines, and bills them apart."""
    return instance_type.lower().startswith(("n1-", "custom-"))


def same_gpu(listed: str, labelled: str) -> bool:
    """Whether a list's `a100` is the GPU that a node's label calls `NVIDIA-A100-SXM4-40GB`."""
    ours, theirs = (set(re.findall(r"[a-z0-9]+", name.lower())) - _GPU_FILLER for name in (listed, labelled))
    # A list that leaves out the memory means the smallest card of that name.
    return bool(ours) and ours <= theirs and (ours != {"a100"} or "80gb" not in theirs)
