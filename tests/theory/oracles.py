"""The robust risk in rational arithmetic, by a route that shares nothing with the solver."""

import math
from collections import Counter
from fractions import Fraction

import mpmath

DIGITS = 60


def _tally(z, counts):
    tally = Counter()
    for value, count in zip(z, [1] * len(z) if counts is None else counts, strict=True):
        if count:
            tally[Fraction(float(value))] += Fraction(float(count))
    return tally


def _root(x):
    with mpmath.workdps(DIGITS):
        _, mantissa, exponent, _ = mpmath.sqrt(mpmath.mpf(x.numerator) / x.denominator)._mpf_
    return int(mantissa) * Fraction(2) ** exponent


def _radius_at(tally, eta):
    """The ρ at which the weights proportional to (z − η)₊ lie on the edge of the ball."""
    n = sum(tally.values())
    first = sum(c * (v - eta) for v, c in tally.items() if v > eta)
    second = sum(c * (v - eta) ** 2 for v, c in tally.items() if v > eta)
    return (n * n * second / first**2 - n) / 2


def breakpoints(z, counts=None):
    """Each ρ at which an entry leaves the support."""
    tally = _tally(z, counts)
    return [_radius_at(tally, eta) for eta in sorted(tally)[:-1]]


def exact_robust_risk(z, rho, counts=None):
    """A Fraction, exact but for one square root to 60 digits."""
    tally, rho = _tally(z, counts), Fraction(float(rho))
    n = sum(tally.values())
    gone = sum(radius <= rho for radius in breakpoints(z, counts))
    support = sorted(tally)[gone:]
    k = sum(tally[v] for v in support)
    mean = sum(tally[v] * v for v in support) / k
    squares = sum(tally[v] * (v - mean) ** 2 for v in support)
    return mean + _root(squares * (2 * rho * k - n * (n - k)) / (n * n * k))


def allowance(z, value, counts=None):
    """The promised accuracy: 1e-12 of the range plus 4 ulp."""
    tally = _tally(z, counts)
    return (max(tally) - min(tally)) / 10**12 + 4 * Fraction(math.ulp(float(value)))
