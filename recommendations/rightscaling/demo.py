"""Made-up prices, presets, a scenario and experiments for the demo cluster."""

from datetime import timedelta

import msgspec
from django.utils import timezone

from monitoring.kube.resources import GIB
from monitoring.models import Cluster
from recommendations.models import PriceList, SizePreset
from recommendations.planners.rightscale.options import Options
from recommendations.prices.catalog import Catalog, InstanceType
from recommendations.pricing import DEMO_LIST, lists
from recommendations.rightscaling import experiments, presets
from recommendations.rightscaling.presets import Replicas
from recommendations.rightscaling.setups import Additions, Setup

_CORES = {"large": 2, "xlarge": 4, "2xlarge": 8, "4xlarge": 16, "8xlarge": 32, "12xlarge": 48}
_CLASSES = {"c": (2, 0.044), "m": (4, 0.05), "r": (8, 0.065)}  # GiB, and dollars an hour, for each core
_MAKERS = {"6i": ("amd64", 1.0), "6a": ("amd64", 0.88), "7g": ("arm64", 0.8)}
_GPU_TYPES = {"2xlarge": (1, 1.0), "4xlarge": (1, 1.2), "8xlarge": (1, 2.4), "12xlarge": (4, 6.0)}
_SPOT = 0.4
_SERVICES = {"catalog": (2, 8), "model-serving": (4, 16), "warehouse": (8, 64)}  # cores and GiB of a pod


def _type(name: str, cores: int, gib: int, price: float, arch: str = "amd64", gpus: int = 0) -> InstanceType:
    model = "a10g" if gpus else ""
    return InstanceType(
        name, cores * 1000, gib * GIB, price, price * _SPOT, arch=arch, gpus=gpus, gpu_model=model
    )


def _catalog() -> Catalog:
    plain = (
        _type(f"{letter}{maker}.{size}", cores, cores * gib, cores * price * factor, arch)
        for letter, (gib, price) in _CLASSES.items()
        for maker, (arch, factor) in _MAKERS.items()
        for size, cores in _CORES.items()
    )
    with_gpus = (
        _type(f"g5.{size}", _CORES[size], _CORES[size] * 4, price, gpus=gpus)
        for size, (gpus, price) in _GPU_TYPES.items()
    )
    return Catalog((*plain, *with_gpus))


def fill(cluster: Cluster) -> None:
    price_list, created = PriceList.objects.get_or_create(name=DEMO_LIST)
    if created:
        lists.keep(price_list, _catalog())
    lists.choose(cluster, price_list)
    for service, (cores, gib) in () if SizePreset.objects.exists() else _SERVICES.items():
        small, medium, large = (Replicas(replicas=n, cpu=str(cores), memory=f"{gib}Gi") for n in (1, 3, 6))
        presets.save_preset(service, {"small": small, "medium": medium, "large": large})
    spot = Setup(options=Options(spot_share=0.5))
    cluster.scenarios.create(name="half-spot", setup=msgspec.to_builtins(spot))
    notebooks = Additions(sized={"notebooks": Replicas(replicas=40, cpu="1", memory="4Gi")})
    for name, setup in {
        "All ARM": Setup(options=Options(arm=True)),
        "40 more notebooks": Setup(additions=notebooks),
    }.items():
        job = experiments.queue(cluster, name, setup, None)
        # Nobody is waiting for these, so the plans that follow the first poll go first.
        job.awaited, job.due_at = False, timezone.now() + timedelta(seconds=20)
        job.save()
