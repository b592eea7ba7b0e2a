"""The instance types that may replace a section's nodes, each as a group with no nodes yet."""

from collections.abc import Iterable

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.resources import CPU, MEMORY, gpus
from recommendations.planners.rightscale import labels
from recommendations.planners.rightscale.options import Options
from recommendations.planners.rightscale.plan import Group
from recommendations.planners.rightscale.sections import Section
from recommendations.prices.allocatable import allocatable
from recommendations.prices.catalog import Catalog, InstanceType
from recommendations.prices.estimates import shape_name, size_of
from recommendations.prices.naming import same_gpu
from recommendations.prices.nodes import with_gpus_of


def types_on_offer(section: Section, catalog: Catalog, options: Options) -> dict[str, InstanceType]:
    region = options.region or section.model.region
    if types := catalog.in_region(region):
        live = {name: node for node in section.present if (name := node.instance_type.lower()) in types}
        return types | {name: with_gpus_of(n, types[name], catalog.gpu_hour) for name, n in live.items()}
    known = ", ".join(catalog.regions[:5])
    lacking = f"has no prices for {region}" if region else "has several regions, and the nodes name none"
    raise InputError(f"the price list {lacking}; choose a region such as {known}")


def spot_share(section: Section, options: Options) -> float:
    """The share asked for, unless the section's pods or taints tie it to its way of buying."""
    present = float(section.model.spot)
    if options.spot_share is None:
        return present
    keys = labels.required_keys(pod.spec for pod in section.pods) | {
        taint.key for taint in section.blank.taints
    }
    return present if any(map(labels.PURCHASE_LABEL.fullmatch, keys)) else options.spot_share


def offers_for(section: Section, catalog: Catalog, options: Options, arch: str) -> list[Group]:
    """With a share of spot nodes, the price is the blend. Committed offers come last."""
    types = types_on_offer(section, catalog, options)
    maker = _Offers(section, types, options.any_gpu)
    suited = {name: t for name, t in types.items() if t.arch == arch and maker.has_right_gpus(t)}
    allowed = [instance for instance in suited.values() if options.allows(instance)]
    share = spot_share(section, options)
    if share:
        allowed = [instance for instance in allowed if instance.spot_usd_per_hour] or allowed
    offers = [
        maker.offer(t, share * (t.spot_usd_per_hour or t.usd_per_hour) + (1 - share) * t.usd_per_hour)
        for t in allowed
    ]
    return offers + [
        replace(maker.offer(instance, commitment.usd_per_hour), purchase="committed")
        for commitment in options.commitments
        if (instance := suited.get(commitment.instance_type.lower())) and not section.model.spot
    ]


class _Offers:
    def __init__(self, section: Section, types: dict[str, InstanceType], any_gpu: bool) -> None:
        self._section = section
        self._any_gpu = any_gpu
        self._has_gpus = gpus(size_of(section.model)) > 0
        self._live = {group.instance_type.lower(): group for group in section.as_groups}
        self._gpu_models = _models(types[name] for name in self._live if name in types)
        # One node for each set of figures: a pool of hundreds is compared with every type on offer.
        self._samples = list({(shape_name(n), *n.allocatable.items()): n for n in section.nodes}.values())

    def has_right_gpus(self, instance: InstanceType) -> bool:
        if not self._has_gpus or not instance.gpus:
            return self._has_gpus == bool(instance.gpus)
        unspecified = not self._section.present and not self._section.model.gpu_model
        return self._any_gpu or unspecified or self._is_same_gpu(instance)

    def _is_same_gpu(self, instance: InstanceType) -> bool:
        if instance.name.lower() in self._live:
            return True
        if self._gpu_models:
            return instance.gpu_model in self._gpu_models
        return same_gpu(instance.gpu_model, self._section.model.gpu_model)

    def offer(self, instance: InstanceType, price: float) -> Group:
        section = self._section
        own = self._live.get(instance.name.lower(), section.blank).labels
        if instance.gpus and not self._is_same_gpu(instance):
            own = {key: value for key, value in own.items() if not labels.GPU_MODEL_LABEL.fullmatch(key)}
        return replace(
            section.blank,
            instance_type=instance.name,
            usd_per_hour=price,
            capacity={CPU: instance.cpu_m, MEMORY: instance.memory_bytes},
            allocatable=allocatable(instance, self._samples),
            labels=own | labels.type_labels(instance, section.model),
        )


def _models(types: Iterable[InstanceType]) -> set[str]:
    return {instance.gpu_model for instance in types if instance.gpu_model}
