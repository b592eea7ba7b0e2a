"""The cheapest cover of a demand if pods and nodes could be cut freely: no plan costs less."""

from typing import NamedTuple

import highspy
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Cover(NamedTuple):
    cost: float
    resource_prices: Floats  # what one more unit of each resource would add to the cost


def cheapest_cover(prices: Floats, rooms: Floats, demand: Floats, limits: Floats | None = None) -> Cover:
    """`rooms` has a row for each price and a column for each resource; `limits` caps each row's count."""
    scale = np.maximum(demand, 1)  # bytes and cores in one matrix are too far apart for the solver
    count = len(prices)
    columns = np.arange(count, dtype=np.int32)
    solver = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("threads", 1)
    solver.addVars(count, np.zeros(count), np.full(count, np.inf) if limits is None else limits)
    solver.changeColsCost(count, columns, prices)
    for supply, needed in zip((rooms / scale).T, demand / scale, strict=True):
        solver.addRow(needed, np.inf, count, columns, supply)
    solver.run()
    return Cover(solver.getObjectiveValue(), np.array(solver.getSolution().row_dual) / scale)
