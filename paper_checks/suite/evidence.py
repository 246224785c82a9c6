"""Weigh a claimed probability against its exact value and against simulation."""

from typing import Any

import numpy as np
import pandas as pd

from simulations.estimates import level
from simulations.verdicts import HOLDS, INCONCLUSIVE, clopper_pearson, judge_within


def allowance(width: Any, magnitude: Any = 1.0) -> Any:
    """The solver's error allowance: 1e-12 of the range, plus 4 ulp."""
    return 1e-12 * width + 4 * np.spacing(magnitude)


def log10(probability: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log10(probability)


def with_interval(cells: pd.DataFrame, prefix: str = "") -> pd.DataFrame:
    """Add the `simulated` probability, its interval, and whether that `agrees` with `exact`.

    The estimate is `events` / `trials`, times the column `ceiling` under importance sampling.
    `prefix` picks another event's columns.
    """
    events, trials, ceiling = cells[f"{prefix}events"], cells["trials"], cells.get("ceiling", 1.0)
    low, high = (ceiling * end for end in clopper_pearson(events, trials, level(len(cells))))
    exact = cells[f"{prefix}exact"]
    agrees = ~((exact < low) | (exact > high)) & cells.get("agrees", True)
    columns = {"simulated": ceiling * events / trials, "low": low, "high": high}
    cells = cells.assign(**{prefix + name: column for name, column in columns.items()})
    return cells.assign(agrees=agrees)


def judge_probability(
    cells: pd.DataFrame,
    log10_claimed: Any,
    *,
    at_least: bool = False,
    applies: Any = True,
    vacuous: Any = False,
) -> pd.DataFrame:
    """Judge that an event has at most, or `at_least`, the claimed probability.

    `cells` has `events` and `trials`, and `log10_exact` or `exact` where that is known. The exact
    value decides where there is one. Logarithms keep tiny probabilities apart.
    """
    if "log10_exact" in cells:
        cells = cells.assign(exact=10.0 ** cells["log10_exact"])
    else:
        cells = cells.assign(log10_exact=log10(cells["exact"]))
    claimed = np.minimum(log10_claimed, 0.0)
    cells = with_interval(cells).assign(claimed=10.0**claimed, log10_claimed=claimed)
    low, high = (cells["log10_exact"].fillna(log10(cells[end])) for end in ("low", "high"))
    trivial = claimed == (-np.inf if at_least else 0.0)
    bound = {"at_least" if at_least else "at_most": claimed}
    verdict = judge_within(low, high, applies=applies, vacuous=vacuous | trivial, **bound)
    return with_verdict(cells, verdict)


def with_verdict(cells: pd.DataFrame, verdict: Any) -> pd.DataFrame:
    """Put the verdict last. No cell holds while its simulation and its exact law disagree."""
    doubtful = (verdict == HOLDS) & ~np.asarray(cells.get("agrees", True), dtype=bool)
    return cells.assign(verdict=np.where(doubtful, INCONCLUSIVE, verdict)).reset_index(drop=True)


def judged(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that are inside the hypotheses and not vacuous."""
    return cells.query("verdict not in ('outside hypotheses', 'vacuous')")


def best_row(cells: pd.DataFrame, column: str) -> pd.Series:
    """The row in which `column` is largest."""
    return cells.loc[cells[column].idxmax()]
