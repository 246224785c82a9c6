"""Cheap steps for a tall, smooth and unconstrained problem, where a Hessian costs many gradients.

There the Hessian is close to a multiple of XᵀX in all but a few directions. A sample of the rows
estimates XᵀX once, and limited-memory BFGS updates correct the rest.
"""

from collections import deque

import numpy as np

from theory.losses import Vector
from theory.minimisers.features import Dense, Matrix
from theory.minimisers.iterate import Iterate
from theory.minimisers.newton import Step
from theory.minimisers.problem import Problem
from theory.minimisers.smoothing import Point

_ROWS_PER_COLUMN = 40  # in the sample, which then estimates XᵀX to about 30%


class Secant:
    """Proposes steps for as long as they make fast progress."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        X, ball, k = problem.X, problem.regulariser, len(problem.spread)
        tall = isinstance(X, Dense) and k >= 20 and len(problem.y) >= max(20 * k, 2000)
        self.useful = tall and problem.loss.smooth and not ball.constrains
        self.pairs: deque[tuple[Vector, Vector]] = deque(maxlen=5)
        self.last: tuple[Vector, Vector] | None = None
        self.decreases = [np.inf, np.inf]
        if self.useful:
            self.moments = self._second_moments()
            self.ridge = np.diag(np.append(np.full(k, 2 * ball.alpha), 0))

    def step(self, iterate: Iterate) -> Step | None:
        """None asks for a Newton step."""
        if not self.useful:
            return None
        model, point = iterate.model, iterate.point
        position = np.append(model.coef, model.intercept)
        gradient = np.append(iterate.gradient, self.problem.fit_intercept * point.gradient.sum())
        if self.last is not None:
            moved, turned = position - self.last[0], gradient - self.last[1]
            if moved @ turned > 0:
                self.pairs.append((moved, turned))
        self.last = position, gradient
        move = -self._inverse(point, gradient)
        decrease = -float(gradient @ move) / 2
        self.useful = 0 < decrease < self.decreases[-2] / 4
        self.decreases.append(decrease)
        return Step(self.problem.model(move[:-1], move[-1]), decrease) if self.useful else None

    def _second_moments(self) -> Matrix:
        """Those of (x, 1), with a diagonal no less than the whole sample's for rare features."""
        problem = self.problem
        rows = slice(None, None, max(len(problem.y) // (_ROWS_PER_COLUMN * len(problem.spread)), 1))
        sample, share = problem.X.matrix[rows], problem.share[rows] / problem.share[rows].sum()
        mean = problem.fit_intercept * (share @ sample)[:, None]
        moments = np.block([[Dense(sample).gram(share), mean], [mean.T, 1]])
        diagonal = np.maximum(moments.diagonal(), np.append(problem.spread, 1))
        np.fill_diagonal(moments, diagonal * (1 + 1e-10))
        return moments

    def _inverse(self, point: Point, v: Vector) -> Vector:
        """The two-loop recursion, around the moments times the examples' mean curvature."""
        losses, weighting = point.losses, point.weighting
        mean_curvature = point.weights @ losses.curvature
        if weighting is not None and weighting.on_sphere:
            active = self.problem.share * (point.weights > 0)
            mean_curvature += weighting.gain * (active @ losses.slope**2)
        if mean_curvature < 1e-100:  # every loss has underflowed
            return np.zeros_like(v)
        amounts = []
        for moved, turned in reversed(self.pairs):
            amounts.append(moved @ v / (moved @ turned))
            v = v - amounts[-1] * turned
        v = np.linalg.solve(mean_curvature * self.moments + self.ridge, v).astype(float)
        for (moved, turned), amount in zip(self.pairs, reversed(amounts), strict=True):
            v = v + (amount - turned @ v / (moved @ turned)) * moved
        return v
