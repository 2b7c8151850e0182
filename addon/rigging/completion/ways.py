"""The cheapest way across a table of costs, by dynamic programming."""

import numpy as np

from ...maths import Floats, Ints


def cheapest_way(costs: Floats, steps: Floats) -> Ints:
    """Return a column for each row. `steps` has the cost of going from one column to another."""
    totals = [costs[0]]
    for row in costs[1:]:
        totals.append(row + (totals[-1] + steps).min(axis=1))
    way = [int(totals[-1].argmin())]
    for total in totals[-2::-1]:
        way.append(int((total + steps[way[-1]]).argmin()))
    return np.array(way[::-1])
