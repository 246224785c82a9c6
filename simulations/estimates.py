"""Intervals at a stated level, from the rows of a sweep."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from simulations.verdicts import FALSE_ALARM

# The run's false-alarm probability is split evenly among this many families of intervals. It is
# fixed, so that a claim's table does not depend on which other claims are checked.
FAMILIES = 100


def level(intervals: int) -> float:
    """The probability with which each of a family of `intervals` may miss."""
    return FALSE_ALARM / FAMILIES / intervals


def count_events(table: pd.DataFrame, event: pd.Series, by: Sequence[str]) -> pd.DataFrame:
    """A row for each cell, with its `events` and `trials`."""
    groups = table.assign(event=event).groupby(list(by), sort=False, observed=True)["event"]
    return groups.agg(events="sum", trials="size").reset_index()


def mean_intervals(table: pd.DataFrame, y: str, by: Sequence[str]) -> pd.DataFrame:
    """A row for each cell: the `mean` of y, its `se`, and Student's interval for the family."""
    groups = table.groupby(list(by), sort=False, observed=True)[y]
    cells = groups.agg(mean="mean", se="sem", trials="size").reset_index()
    margin = -stdtrit(cells["trials"] - 1, level(len(cells)) / 2) * cells["se"]
    return cells.assign(low=cells["mean"] - margin, high=cells["mean"] + margin)


def log_log_slope(x: pd.Series, y: pd.Series) -> float:
    """The least-squares slope of exact values."""
    return float(np.polyfit(np.log(x.astype(float)), np.log(y), 1)[0])
