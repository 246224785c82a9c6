"""The rules that turn evidence into a verdict, for the paper's claims and for users' own."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import betainccinv, betaincinv

OUTSIDE = "outside hypotheses"
VACUOUS = "vacuous"
HOLDS = "holds"
VIOLATED = "violated"
INCONCLUSIVE = "inconclusive"
REPRODUCED = "reproduced"
DIFFERS = "differs"
NOT_RUN = "not run"

# A claim takes the first of these that any of its cells has.
PRECEDENCE = (VIOLATED, DIFFERS, HOLDS, REPRODUCED, INCONCLUSIVE, VACUOUS, OUTSIDE, NOT_RUN)

# The probability, at most, that a whole run raises a false alarm.
FALSE_ALARM = 1e-3


def clopper_pearson(
    events: ArrayLike, trials: ArrayLike, alpha: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The ends of the exact two-sided interval for a proportion, missing it at most `alpha`."""
    k, m = np.asarray(events, dtype=float), np.asarray(trials, dtype=float)
    low = np.where(k > 0, betaincinv(k, m - k + 1, alpha / 2), 0.0)
    high = np.where(k < m, betainccinv(k + 1, m - k, alpha / 2), 1.0)
    return low, high


def judge_within(
    low: ArrayLike,
    high: ArrayLike,
    *,
    at_least: ArrayLike = -np.inf,
    at_most: ArrayLike = np.inf,
    applies: ArrayLike = True,
    vacuous: ArrayLike = False,
) -> NDArray[np.str_]:
    """Judge, cell by cell, that the value in [low, high] lies in [at_least, at_most].

    An exact value has low = high. A NaN is inconclusive.
    """
    lower, upper, floor, ceiling = (np.asarray(v, float) for v in (low, high, at_least, at_most))
    conditions = np.broadcast_arrays(
        ~np.asarray(applies, bool),
        np.asarray(vacuous, bool),
        (lower >= floor) & (upper <= ceiling),
        (upper < floor) | (lower > ceiling),
    )
    return np.select(conditions, [OUTSIDE, VACUOUS, HOLDS, VIOLATED], INCONCLUSIVE)


def overall(cells: Iterable[str]) -> str:
    """The verdict on a claim, from the verdicts on its cells."""
    return min(set(cells), key=PRECEDENCE.index, default=NOT_RUN)
