"""Upper confidence bounds on the true mean of bounded, independent losses."""

import math
from dataclasses import dataclass
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from theory.expansion import summarise
from theory.robust_risk import real_array, refuse_any, robust_risk

METHODS = ("robust", "bernstein", "hoeffding", "asymptotic")


@dataclass(frozen=True)
class Certificate:
    """The true mean is at most `upper` with probability `confidence`.

    That is guaranteed at every n if `finite_sample` is true, and only in the limit otherwise.
    """

    upper: float
    finite_sample: bool
    method: str
    confidence: float


def certificate(
    losses: ArrayLike,
    *,
    loss_range: tuple[float, float],
    confidence: float = 0.95,
    method: str = "robust",
    counts: ArrayLike | None = None,
) -> Certificate:
    """Bound the true mean of independent, identically distributed losses from above.

    Parameters
    ----------
    losses : one sample, not used to choose the model that it scores.
    loss_range : (low, high), known beforehand. It must not be taken from the data.
    confidence : the probability with which the bound holds.
    method : "robust" is (12a) for one function, "bernstein" is Maurer and Pontil's Theorem 4,
        "hoeffding" ignores the variance, and "asymptotic" is the robust risk alone.
    counts : how often each loss was seen, in whole numbers.

    No bound exceeds `high`.
    """
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    confidence = check_confidence(confidence)
    ends = real_array("loss_range", loss_range).astype(float)
    if ends.shape != (2,) or not (np.isfinite(ends).all() and ends[0] < ends[1]):
        raise ValueError(f"loss_range must be finite numbers low < high, not {loss_range!r}")
    low, high = ends.tolist()
    z = real_array("losses", losses).astype(float, copy=False)
    if z.ndim != 1 or not z.size:
        raise ValueError(f"losses must be one sample that is not empty, not of shape {z.shape}")
    outside = ~((z >= low) & (z <= high))
    seen = None
    if counts is not None:
        seen = real_array("counts", counts)
        if seen.shape != z.shape:
            raise ValueError(f"counts must have the losses' shape {z.shape}, not {seen.shape}")
        refuse_any("counts", seen, seen != np.floor(seen), "whole numbers")
        outside &= seen != 0
    refuse_any("losses", z, outside, f"within loss_range [{low}, {high}]")
    upper = upper_bound(method, z, seen, (low, high), 1 - confidence)
    return Certificate(float(upper), method != "asymptotic", method, confidence)


def check_confidence(confidence: float) -> float:
    if not (isinstance(confidence, Real) and 0 < float(confidence) < 1):
        raise ValueError(f"confidence must lie strictly between 0 and 1, not {confidence!r}")
    return float(confidence)


def robust_radius(delta: float) -> float:
    """The ρ at which (12a), with N = 1, ε = 0 and t = ρ, fails with probability `delta`."""
    return math.log(4 / delta)


def upper_bound(
    method: str, z: Any, counts: Any, loss_range: tuple[float, float], delta: float
) -> Any:
    """The bound that fails with probability `delta`, for each sample along the last axis."""
    low, high = loss_range
    return np.minimum(_uncapped_bound(method, z, counts, high - low, delta), high)


def _uncapped_bound(method: str, z: Any, counts: Any, width: float, delta: float) -> Any:
    mean = robust_risk(z, 0.0, counts=counts)
    n = z.shape[-1] if counts is None else counts.sum(-1, dtype=float)
    if method == "hoeffding":
        return mean + width * np.sqrt(-math.log(delta) / (2 * n))
    if method == "asymptotic":
        quantile = -NormalDist().inv_cdf(min(delta, 0.5))
        return robust_risk(z, quantile**2 / 2, counts=counts)
    if method == "robust":
        rho = robust_radius(delta)
        return robust_risk(z, rho, counts=counts) + width * (7 * rho / n)
    t, freedom = math.log(2 / delta), np.maximum(n - 1, 1)
    bound = (
        mean + summarise(z, counts).sd * np.sqrt(2 * t / freedom) + width * (7 * t / 3 / freedom)
    )
    return np.where(n > 1, bound, np.inf)
