"""The long version's simulation: ℓ = ½‖θ − v‖² + x·(θ − v) on a ball, with x uniform on {−B, B}ᵈ."""

import math

import numpy as np

from theory.active_set import Vector
from theory.minimisers import minimise

D, RADIUS = 50, 10.0
V = np.full(D, RADIUS / (2 * math.sqrt(D)))

_SHRINK, _TOLERANCE = 0.1, 1e-10
RESOLUTION = _TOLERANCE / _SHRINK**2  # A robust risk below this times B² cannot be told from 0.


def paper_rho(n: int, b: float) -> float:
    """Equation (17) of the long version, with δ = 0.05."""
    lipschitz = 3 * RADIUS + math.sqrt(D) * b
    return math.log(2 / 0.05) + D * math.log(2 * n * 2 * RADIUS * lipschitz)


def erm_risk(mean: Vector) -> Vector:
    """ERM projects v − x̄ onto the ball. The risk is ½‖θ − v‖²."""
    theta = V - mean
    theta /= np.maximum(1, np.linalg.norm(theta, axis=-1, keepdims=True) / RADIUS)
    return ((theta - V) ** 2).sum(-1) / 2


def robust_estimate_risk(x: Vector, b: float) -> float:
    # Shrunk so that every score is within ½ of 0, the absolute loss against −1 is 1 + the score.
    fit = minimise(
        x * (_SHRINK / b),
        -np.ones(len(x)),
        loss="absolute",
        rho=paper_rho(len(x), b),
        alpha=0.5,
        fit_intercept=False,
        tol=_TOLERANCE,
    )
    step = fit.coef * (b / _SHRINK)
    if not fit.converged or np.linalg.norm(V + step) > RADIUS:
        raise ArithmeticError("the robust fit is not certified, or leaves the ball")
    return float(step @ step / 2)
