"""The site's own small, medium and large sizes of its services."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from monitoring.errors import InputError
from monitoring.kube import wording
from monitoring.kube.resources import Resources
from monitoring.models import User
from recommendations.models import SizePreset
from recommendations.planners.fit.question import Size
from recommendations.planners.manifest_pods import MAX_PODS
from recommendations.prices.estimates import DEFAULT_GPU
from recommendations.pricing.lists import checked_name

SizeName = Literal["small", "medium", "large"]


class Replicas(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    replicas: Annotated[int, Meta(ge=1, le=MAX_PODS, description="How many pods run at once.")] = 1
    cpu: Annotated[str, Meta(description="Each pod's request, such as 500m or 2.")]
    memory: Annotated[str, Meta(description="Each pod's request, such as 4Gi.")]
    gpus: Annotated[int, Meta(ge=0, le=1024)] = 0

    def __post_init__(self) -> None:
        if not (self.cpu.strip() and self.memory.strip()):
            raise InputError("Give each pod's CPU and memory.")
        self.requests()

    def __str__(self) -> str:
        cards = f", {self.gpus} GPU" if self.gpus else ""
        return f"{wording.count(self.replicas, 'pod')} of {self.cpu} CPU, {self.memory}{cards}"

    def requests(self) -> Resources:
        return Size(cpu=self.cpu, memory=self.memory).amounts() | (
            {DEFAULT_GPU: self.gpus} if self.gpus else {}
        )


Sizes = dict[SizeName, Replicas]


class Preset(msgspec.Struct, frozen=True):
    service: str
    sizes: Sizes


def _read(row: SizePreset) -> Preset:
    return Preset(row.service, msgspec.convert(row.sizes, Sizes))


def visible_presets(user: User) -> list[Preset]:
    return [_read(row) for row in SizePreset.objects.visible_to(user)]


def save_preset(service: str, sizes: Sizes) -> Preset:
    if not sizes:
        raise InputError("Give at least one size.")
    fields = {"sizes": msgspec.to_builtins(sizes)}
    return _read(SizePreset.objects.update_or_create(service=checked_name(service), defaults=fields)[0])


def remove_preset(service: str) -> bool:
    return SizePreset.objects.filter(service=service).delete()[0] > 0
