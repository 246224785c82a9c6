"""Estimating a mean on the simplex under the loss ‖θ − x‖², where all is known exactly.

x is the vertex e₁ with probability ½ + 1/2d, and each other one with probability 1/2d.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from theory.active_set import Vector
from theory.robust_risk import robust_risk

DIAMETER = math.sqrt(2)
LIPSCHITZ = 2 * DIAMETER


@dataclass(frozen=True, eq=False)
class Estimate:
    """Each sample's estimate, and a bound on how far its robust risk is above the least."""

    theta: Vector
    gap: Vector


def probabilities(d: int) -> Vector:
    return (np.eye(d)[0] + 1 / d) / 2


def excess(theta: Vector) -> Vector:
    return ((theta - probabilities(theta.shape[-1])) ** 2).sum(-1)


def estimate(counts: NDArray[np.int64], rho: float) -> Estimate:
    """The robust minimiser for each row of counts, all of one size.

    By the minimax theorem it is the point of the χ² ball with the least norm. That is proportional
    to f/(f + λ) for the frequencies f, with λ such that it lies on the edge of the ball.
    """
    n = counts[0].sum()
    frequencies = np.ascontiguousarray(counts.T / n)
    inverse = np.divide(1, frequencies, where=frequencies > 0, out=np.zeros_like(frequencies))

    def point(log_lambda: Vector) -> Vector:
        weights = frequencies / (frequencies + np.exp(log_lambda))
        return weights / weights.sum(0)

    feasible, step = np.full(len(counts), 40.0), 40.0
    for _ in range(44):
        divergence = ((point(feasible - step) - frequencies) ** 2 * inverse).sum(0)
        feasible -= step * (divergence <= 2 * rho / n)
        step /= 2
    theta = point(feasible).T
    norm = (theta**2).sum(1)
    # As weights, θ is feasible, so its least weighted loss 1 − ‖θ‖² bounds the optimum from below.
    robust = robust_risk(norm[:, None] + 1 - 2 * theta, rho, counts=counts)
    return Estimate(theta, robust - (1 - norm))


def oracle_excess(d: int, sd_weight: float) -> float:
    """inf over θ of the excess plus sd_weight · sd, which lies between the mean and the centre."""
    q = probabilities(d)
    distance = float(excess(np.full(d, 1 / d)))
    penalty = sd_weight * 2 * math.sqrt(q @ (q - q @ q) ** 2)
    share = min(1.0, penalty / (2 * distance))
    return share**2 * distance + (1 - share) * penalty
