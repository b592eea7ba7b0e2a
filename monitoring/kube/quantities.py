"""Kubernetes quantities, read exactly and as strictly as the API server reads them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from monitoring.errors import InputError
from monitoring.kube.resources import CPU, EPHEMERAL_STORAGE, MEMORY, Resources

# YAML and JSON manifests may give a quantity as a bare number.
Quantity = str | int | float

_NANO = 10**9
_LARGEST = (2**63 - 1) * _NANO
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_BINARY = {"Ei": 2**60, "Pi": 2**50, "Ti": 2**40, "Gi": 2**30, "Mi": 2**20, "Ki": 2**10}
_GRAMMAR = re.compile(
    r"([+-]?)(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,3})|([numkMGTPE]?))", re.ASCII
)


def divide_up(amount: int, divisor: int) -> int:
    return -(-amount // divisor)


def parse_nanos(quantity: Quantity) -> int:
    """Billionths of a unit, which is the finest that Kubernetes counts."""
    match = _GRAMMAR.fullmatch(str(quantity))
    if match is None:
        raise InputError(f"{str(quantity)[:40]!r} is not a quantity; write it like 250m, 2 or 1.5Gi")
    sign, whole, fraction, binary, exponent, suffix = match.groups("")
    digits = int(whole + fraction) * _BINARY.get(binary, 1)
    power = 9 - len(fraction) + (int(exponent) if exponent else _DECIMAL[suffix])
    nanos: int = digits * 10**power if power >= 0 else divide_up(digits, 10**-power)
    if sign == "-" and nanos:
        raise InputError(f"the quantity {quantity} is negative")
    if nanos > _LARGEST and not binary:
        raise InputError(f"the quantity {quantity} is too large")
    return min(nanos, _LARGEST)


@lru_cache(maxsize=4096, typed=True)
def parse_millis(quantity: Quantity) -> int:
    """Thousandths of a unit, rounded up as the API server rounds a resource list."""
    return divide_up(parse_nanos(quantity), 10**6)


def _is_cpu(resource: str) -> bool:
    return resource in (CPU, "requests.cpu", "limits.cpu")


def from_millis(resource: str, millis: int) -> int:
    return min(millis if _is_cpu(resource) else divide_up(millis, 1000), 2**63 - 1)


def parse_quantity(resource: str, text: Quantity) -> int:
    """Millicores for CPU; bytes or whole units for the rest. Rounds up, as the scheduler does."""
    return from_millis(resource, parse_millis(text))


def parse_resources(quantities: Mapping[str, Quantity]) -> Resources:
    return {resource: parse_quantity(resource, text) for resource, text in quantities.items()}


def format_quantity(resource: str, amount: int) -> str:
    """The shortest exact spelling of what `parse_quantity` returns."""
    if _is_cpu(resource):
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    if amount and (resource.endswith((MEMORY, EPHEMERAL_STORAGE, "storage")) or "hugepages-" in resource):
        for suffix, size in (*_BINARY.items(), ("G", 10**9), ("M", 10**6)):
            if amount % size == 0:
                return f"{amount // size}{suffix}"
    return str(amount)
