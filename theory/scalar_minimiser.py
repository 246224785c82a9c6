"""Minimise a batch of convex functions of one parameter."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from theory.active_set import Vector
from theory.robust_risk import robust_risk

_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True, eq=False)
class Minimum:
    theta: Vector
    value: Vector


def minimise_convex(
    objective: Callable[[Vector], Vector], low: ArrayLike, high: ArrayLike, steps: int = 56
) -> Minimum:
    """Golden-section search on each [low, high]. The bracket shrinks to 0.618^steps of it."""
    near, far = np.broadcast_arrays(np.asarray(low, float), np.asarray(high, float))
    best = far + _GOLDEN * (near - far)
    value = objective(best)
    for _ in range(steps):
        trial = far + _GOLDEN * (best - far)
        trial_value = objective(trial)
        better = trial_value < value
        near, far = np.where(better, best, trial), np.where(better, far, near)
        best, value = np.where(better, trial, best), np.minimum(trial_value, value)
    return Minimum(best, value)


def robust_minimum(
    losses: Callable[[Vector], Vector],
    rho: float,
    counts: NDArray[np.int64] | None,
    low: ArrayLike,
    high: ArrayLike,
    steps: int = 56,
) -> Minimum:
    """The estimator (6) for each sample. `losses` maps a column of θ to a row for each."""
    if counts is not None:
        low = np.broadcast_to(low, len(counts))
    seen = None if counts is None else counts.astype(float)
    return minimise_convex(
        lambda theta: robust_risk(losses(theta[:, None]), rho, counts=seen), low, high, steps
    )
