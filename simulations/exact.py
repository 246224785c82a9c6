"""Exact probabilities on a finite support: binomial tails, and enumeration of the counts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import betainc, betaincc, betaln, logsumexp

# What `outcomes` leaves out, and floats lose, has at most this probability.
NEGLIGIBLE = 1e-290


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Vectors of counts, one to a row, and the probability of each."""

    counts: NDArray[np.int64]
    probabilities: NDArray[np.float64]

    def probability(self, event: NDArray[np.bool_]) -> float:
        return min(float(self.probabilities[event].sum()), 1.0)


def log_binomial_between(first: int, last: int, n: int, p: float) -> float:
    """log P(first ≤ K ≤ last) for K ~ Binomial(n, p).

    Tails come from the incomplete beta function, since a sum of log-probabilities is off by 1e-6
    at n = 10⁹. The sum serves only where they underflow, and there that error is harmless.
    """
    first, last = max(first, 0), min(last, n)
    if first > last:
        return -math.inf
    upper = first > n * p
    if upper:
        direct = betainc(first, n - first + 1, p) - (last < n and betainc(last + 1, n - last, p))
    else:
        at_most_last = betaincc(last + 1, n - last, p) if last < n else 1.0
        direct = at_most_last - (first > 0 and betaincc(first, n - first + 1, p))
    if direct > NEGLIGIBLE:
        return math.log(direct)
    # Beyond 36 standard deviations, the terms fall by e³⁶ within each further one.
    steps = np.arange(min(last - first + 1, 200 + 2 * math.isqrt(int(n * p * (1 - p)))))
    k = first + steps if upper else last - steps
    terms = k * math.log(p) + (n - k) * math.log1p(-p) - betaln(k + 1, n - k + 1)
    return float(logsumexp(terms)) - math.log(n + 1)


def compositions(n: int, ranges: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """The vectors of counts with sum n, whose entries but the last come from `ranges`."""
    leading = [axis.ravel() for axis in np.meshgrid(*ranges, indexing="ij")]
    last = n - sum(leading)
    return np.column_stack([axis[last >= 0] for axis in (*leading, last)])  # type: ignore[index]


def outcomes(n: int, probabilities: Sequence[float]) -> Outcomes:
    """The multinomial law. It keeps the extreme counts, and leaves out a negligible mass."""
    from scipy.stats import binom  # It is slow to import, and `varreg list` does not need it.

    counts = compositions(n, [_likely_counts(n, p) for p in probabilities[:-1]])
    mass, left = np.ones(len(counts)), np.full(len(counts), n)
    for j, p in enumerate(probabilities[:-1]):
        mass *= binom.pmf(counts[:, j], left, p / math.fsum(probabilities[j:]))
        left -= counts[:, j]
    return Outcomes(counts, mass)


def least_of_binomials(copies: int, n: int, p: float) -> Outcomes:
    """The law of (K, n − K), where K is the least of independent Binomial(n, p) counts."""
    one = outcomes(n, (p, 1 - p))
    at_least = np.cumsum(one.probabilities[::-1])[::-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        hazard = np.nan_to_num(one.probabilities / at_least)
        mass = at_least**copies * -np.expm1(copies * np.log1p(-hazard))
    return Outcomes(one.counts, mass)


def upper_quantile(values: NDArray[np.float64], mass: NDArray[np.float64], tail: float) -> float:
    """The least c with P(value > c) ≤ `tail`."""
    order = np.argsort(-values)
    return float(values[order][np.argmax(np.cumsum(mass[order]) > tail)])


def _likely_counts(n: int, p: float) -> NDArray[np.int64]:
    reach = 38 * math.sqrt(n * p * (1 - p)) + 460  # Bernstein's inequality leaves e⁻⁶⁹⁰ beyond.
    window = np.arange(max(0, math.floor(n * p - reach)), min(n, math.ceil(n * p + reach)) + 1)
    return np.union1d(window, [0, n])
