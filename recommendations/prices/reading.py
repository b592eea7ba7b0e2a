"""Reads a price list: our own columns, or SkyPilot's."""

import io
import re
from collections.abc import Iterator
from math import isnan

from msgspec.structs import replace

from monitoring.errors import InputError
from monitoring.kube.resources import GIB, MIB
from monitoring.tabular import Limits, Rows, has_columns, read_rows
from recommendations.prices import naming
from recommendations.prices.catalog import Catalog, InstanceType

_LIMITS = Limits(mebibytes=64, lines=500_000)
MAX_BYTES = _LIMITS.mebibytes * MIB
_MAX_NUMBER = 10**9

_REQUIRED = ("instance_type", "vcpu", "memory_mib", "usd_per_hour")
_OPTIONAL = (
    *("region", "arch", "gpu", "gpu_model", "burstable", "spot_usd_per_hour"),
    *("allocatable_cpu_m", "allocatable_memory_mib", "max_pods"),
)
_SKY_REQUIRED = ("InstanceType", "vCPUs", "MemoryGiB", "Price")
_SKY_OPTIONAL = ("AcceleratorName", "AcceleratorCount", "SpotPrice", "Region", "Arch")
_ARCHITECTURES = {"x86_64": "amd64", "x86-64": "amd64", "x64": "amd64", "aarch64": "arm64", "arm": "arm64"}
_KNOWN_ARCHITECTURES = ("amd64", "arm64", "ppc64le", "s390x", "riscv64", "i386")
_TOTALS = {"total", "grand total", "subtotal", "sum"}  # a spreadsheet's last row
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
# SkyPilot lists these Google machines without the GPUs that they come with, and prices those apart.
_GOOGLE_GPUS = {
    r"a2-(?:high|mega)gpu-(\d{1,3})g": "a100",
    r"a2-ultragpu-(\d{1,3})g": "a100-80gb",
    r"a3-highgpu-(\d{1,3})g": "h100",
    r"g2-standard-(\d{1,3})": "l4",
}
_G2_GPUS = {24: 2, 48: 4, 96: 8}


def read_catalog(content: bytes, name: str) -> Catalog:
    """Errors call the file `name`. A type without a price is left out, never taken as free."""
    if len(content) > MAX_BYTES:
        raise InputError(f"{name}: larger than the limit of {_LIMITS.mebibytes} MiB")
    is_skypilot = has_columns(content, ("InstanceType", "MemoryGiB", "Price"))
    types = _skypilot(content, name) if is_skypilot else _ours(content, name)
    if not types:
        raise InputError(f"{name}: no instance type has a price")
    return Catalog(tuple(sorted(types, key=lambda instance: (instance.region, instance.name))))


def _blocks(
    content: bytes, name: str, required: tuple[str, ...], optional: tuple[str, ...]
) -> Iterator[Rows]:
    return read_rows(io.BytesIO(content), required, optional, name=name, limits=_LIMITS)


def _is_total(name: str) -> bool:
    return name.lower().rstrip(":") in _TOTALS


def _amounts(rows: Rows, column: str) -> list[float | None]:
    """Positive numbers. Lists write an unknown figure as an empty cell or as 0."""
    values: list[float] = rows.numbers(column).tolist()
    for row, value in enumerate(values):
        if value < 0 or value > _MAX_NUMBER:
            raise rows.error(row, column, "is negative" if value < 0 else "is too large")
    return [None if isnan(value) or not value else value for value in values]


def _whole(value: float | None, unit: int = 1) -> int | None:
    return None if value is None else int(value * unit)


def _arch(cell: str, instance_type: str) -> str:
    return _ARCHITECTURES.get(cell.lower(), cell.lower()) or naming.arch_of(instance_type)


def _ours(content: bytes, name: str) -> list[InstanceType]:
    types: dict[tuple[str, str], InstanceType] = {}
    for rows in _blocks(content, name, _REQUIRED, _OPTIONAL):
        for row, instance in _our_rows(rows):
            if types.setdefault((instance.region.lower(), instance.name.lower()), instance) != instance:
                raise rows.error(row, "instance_type", "is listed twice with different figures")
    return list(types.values())


def _our_rows(rows: Rows) -> Iterator[tuple[int, InstanceType]]:
    text = {c: rows.text(c) for c in ("instance_type", "region", "arch", "gpu_model", "burstable")}
    number = {c: _amounts(rows, c) for c in (*_REQUIRED, *_OPTIONAL) if c not in text}
    for row, name in enumerate(text["instance_type"]):
        cores, memory, price = (number[column][row] for column in _REQUIRED[1:])
        burstable, arch = text["burstable"][row].lower(), _arch(text["arch"][row], name)
        if _is_total(name):
            continue
        if not name:
            raise rows.error(row, "instance_type", "is empty")
        if cores is None or memory is None:
            raise rows.error(row, "vcpu" if cores is None else "memory_mib", "must be above 0")
        if burstable and burstable not in _YES | _NO:
            raise rows.error(row, "burstable", "is neither true nor false")
        if arch not in _KNOWN_ARCHITECTURES:
            raise rows.error(row, "arch", f"is not one of {', '.join(_KNOWN_ARCHITECTURES)}")
        if price is None:
            continue
        instance = InstanceType(
            name=name,
            cpu_m=round(cores * 1000),
            memory_bytes=int(memory * MIB),
            usd_per_hour=price,
            spot_usd_per_hour=number["spot_usd_per_hour"][row],
            region=text["region"][row],
            arch=arch,
            gpus=int(number["gpu"][row] or 0),
            gpu_model=text["gpu_model"][row].lower(),
            burstable=burstable in _YES if burstable else naming.is_burstable(name),
            allocatable_cpu_m=_whole(number["allocatable_cpu_m"][row]),
            allocatable_memory_bytes=_whole(number["allocatable_memory_mib"][row], MIB),
            max_pods=_whole(number["max_pods"][row]),
        )
        yield row, instance


def _skypilot(content: bytes, name: str) -> list[InstanceType]:
    """SkyPilot has a row per zone. A region gets the highest of its zones' prices."""
    listed: dict[tuple[str, str, str, int], InstanceType] = {}
    for rows in _blocks(content, name, _SKY_REQUIRED, _SKY_OPTIONAL):
        for instance in _skypilot_rows(rows):
            key = (instance.region, instance.name, *(("", 0) if instance.name else _card(instance)))
            listed[key] = _dearer(instance, listed[key]) if key in listed else instance
    machines = (_with_google_gpus(instance, listed) for instance in listed.values() if instance.name)
    return [machine for machine in machines if machine]


def _card(instance: InstanceType) -> tuple[str, int]:
    return instance.gpu_model, instance.gpus


def _skypilot_rows(rows: Rows) -> Iterator[InstanceType]:
    texts = map(rows.text, ("InstanceType", "AcceleratorName", "Region", "Arch"))
    numbers = (_amounts(rows, c) for c in ("vCPUs", "MemoryGiB", "AcceleratorCount", "Price", "SpotPrice"))
    for name, model, region, arch, cores, memory, gpus, price, spot in zip(*texts, *numbers, strict=True):
        if price and (not name or (cores and memory)) and not (gpus or 0) % 1 and not _is_total(name):
            yield InstanceType(
                name=name,
                cpu_m=round((cores or 0) * 1000),
                memory_bytes=int((memory or 0) * GIB),
                usd_per_hour=price,
                spot_usd_per_hour=spot,
                region=region,
                arch=_arch(arch, name),
                gpus=int(gpus or 0),
                gpu_model=model.lower(),
                burstable=naming.is_burstable(name),
            )


def _dearer(one: InstanceType, other: InstanceType) -> InstanceType:
    spot = max(filter(None, (one.spot_usd_per_hour, other.spot_usd_per_hour)), default=None)
    return replace(one, usd_per_hour=max(one.usd_per_hour, other.usd_per_hour), spot_usd_per_hour=spot)


def _with_google_gpus(
    machine: InstanceType, listed: dict[tuple[str, str, str, int], InstanceType]
) -> InstanceType | None:
    """None for a GPU machine whose whole price can't be worked out."""
    if machine.gpus or not re.match(r"[ag]\dx?-", machine.name):
        return machine
    for pattern, model in _GOOGLE_GPUS.items():
        if match := re.fullmatch(pattern, machine.name):
            count = _G2_GPUS.get(int(match[1]), 1) if model == "l4" else int(match[1])
            if cards := listed.get((machine.region, "", model, count)):
                spot = machine.spot_usd_per_hour, cards.spot_usd_per_hour
                return replace(
                    machine,
                    gpus=count,
                    gpu_model=model,
                    usd_per_hour=machine.usd_per_hour + cards.usd_per_hour,
                    spot_usd_per_hour=spot[0] + spot[1] if spot[0] and spot[1] else None,
                )
    return None
