"""Divides what the nodes cost among namespaces, the system's reserve and idle room, hour by hour."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from monitoring.usage.history import History
from monitoring.usage.series import Field
from recommendations.planners.costs.prices import BILLING_UNITS, RESOURCES, UnitPrices

Table = NDArray[np.float64]  # by resource, and then perhaps by hour

_REQUESTS = [Field.of(resource, "request") for resource in RESOURCES]
_ALLOCATABLE = [Field.of(resource, "allocatable") for resource in RESOURCES]
_USE = [Field.CPU_MEAN, Field.MEMORY_MEAN]


@dataclass(frozen=True)
class Histories:
    """All over the same days."""

    cluster: History
    pools: Mapping[str, History]
    namespaces: Mapping[str, History]


@dataclass(frozen=True)
class Prices:
    pools: Mapping[str, UnitPrices]
    otherwise: UnitPrices  # for hours and pools of which no more is known
    sees_all: bool = True  # if not, room that looks idle may be in use


@dataclass(frozen=True)
class Charge:
    """By resource."""

    unit_hours: Table  # core-hours, GiB-hours and GPU-hours
    usd: Table
    wasted_usd: float | None = None  # the part for requests that went unused


@dataclass(frozen=True)
class Bill:
    hours: int  # with any data
    hours_without_usage: int
    hours_without_requests: int
    hours_without_nodes: int
    namespaces: dict[str, Charge]
    reserved_usd: Table | None  # None if the nodes were never known
    idle: Charge | None


def bill(histories: Histories, prices: Prices, hours: slice) -> Bill:
    """A namespace pays for the larger of its request and its use. An hour with no data costs nothing."""
    cluster = _rows(histories.cluster, [Field.CPU_REQUEST, Field.CPU_MEAN], hours)
    has_requests, has_usage = ~np.isnan(cluster)
    observed = has_requests | has_usage
    room = _rows(histories.cluster, _ALLOCATABLE, hours)
    has_nodes = ~np.isnan(room[0]) & observed & prices.sees_all
    room = np.where(has_nodes, np.nan_to_num(room), 0)
    usable, reserved = _hourly_prices(histories.pools, prices, hours)

    taken = sum((_held(one, hours)[0] for one in histories.namespaces.values()), np.zeros_like(room))
    # One namespace can burst into what another requests. The room is paid for once, so all then pay less.
    share = np.divide(room, taken, out=np.ones_like(room), where=has_nodes & (taken > room))
    charges = {}
    for name, history in histories.namespaces.items():
        held, unused = _held(history, hours)
        if held.any():
            wasted = None if np.isnan(unused).all() else float(np.nansum(unused * (usable * share)[:2]))
            charges[name] = Charge(_unit_hours(held), (held * usable * share).sum(axis=1), wasted)
    idle = np.maximum(room - taken, 0)
    return Bill(
        int(observed.sum()),
        hours_without_usage=int((observed & ~has_usage).sum()),
        hours_without_requests=int((observed & ~has_requests).sum()),
        hours_without_nodes=int((observed & ~has_nodes).sum()),
        namespaces=charges,
        reserved_usd=(room * reserved).sum(axis=1) if has_nodes.any() else None,
        idle=Charge(_unit_hours(idle), (idle * usable).sum(axis=1)) if has_nodes.any() else None,
    )


def _rows(history: History, fields: list[Field], hours: slice) -> Table:
    return history.table[fields, hours].astype(np.float64)


def _held(history: History, hours: slice) -> tuple[Table, Table]:
    """The larger of request and use, and the unused request of CPU and memory, which may be unknown."""
    held, used = _rows(history, _REQUESTS, hours), _rows(history, _USE, hours)
    unused = np.maximum(held[:2] - used, 0)
    held[:2] = np.fmax(held[:2], used)
    return np.nan_to_num(held), unused


def _unit_hours(amounts: Table) -> Table:
    sums: Table = amounts.sum(axis=1) / BILLING_UNITS
    return sums


def _hourly_prices(pools: Mapping[str, History], prices: Prices, hours: slice) -> Table:
    """Usable and reserved, by resource and hour: the pools' prices, weighted by their size at the time."""

    def as_table(one: UnitPrices) -> Table:
        return np.array([one.usable, one.reserved])[:, :, None]

    sizes = {name: np.nan_to_num(_rows(history, _ALLOCATABLE, hours)) for name, history in pools.items()}
    room = sum(sizes.values(), np.zeros((3, 1)))
    cost = sum(size * as_table(prices.pools.get(name, prices.otherwise)) for name, size in sizes.items())
    return np.where(room > 0, cost / np.where(room > 0, room, 1), as_table(prices.otherwise))
