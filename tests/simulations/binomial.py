"""Binomial probabilities in high precision."""

import mpmath


def binomial_sum(first, last, n, p):
    """P(first ≤ K ≤ last), term by term until those past the mode no longer matter."""
    with mpmath.workdps(30):
        term = total = mpmath.binomial(n, first) * p**first * (1 - p) ** (n - first)
        odds = p / (1 - p)
        for k in range(first, last):
            term *= odds * (n - k) / (k + 1)
            total += term
            if term < total * 1e-18:
                break
        return total
