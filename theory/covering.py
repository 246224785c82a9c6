"""Covering numbers in the sup norm."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray


def lipschitz_covering_number(diameter: float, lipschitz: float, epsilon: float, d: int) -> float:
    """Example 1's bound on N(F, ε, L∞)."""
    return (1 + diameter * lipschitz / epsilon) ** d


def covering_radii(functions: NDArray[np.float64]) -> Iterator[float]:
    """Pick the columns one by one, each the farthest from those before, and yield how far that is.

    After k picks, the picks cover all columns at the k-th radius. With the next pick, they are
    k + 1 columns at least that far apart.
    """
    distance, pick = np.full(functions.shape[1], np.inf), functions.shape[1] // 2
    while distance[pick] > 0:
        distance = np.minimum(distance, np.abs(functions - functions[:, [pick]]).max(0))
        pick = int(distance.argmax())
        yield float(distance[pick])
