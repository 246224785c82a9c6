"""Search a box for the worst case, which a grid of friendly cells would miss."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import differential_evolution


@dataclass(frozen=True)
class Search:
    """A study, each replicate of which is one run of differential evolution.

    It maximises `score(**cell, **point)` over the points of `box`, and reports the best point,
    its `score` and the number of `evaluations`.
    """

    score: Callable[..., float]
    box: Mapping[str, tuple[float, float]]
    generations: int = 30

    def __call__(self, rng: np.random.Generator, **cell: Any) -> dict[str, float]:
        def named(point: np.ndarray) -> dict[str, float]:
            return dict(zip(self.box, point.tolist(), strict=True))

        best = differential_evolution(
            lambda point: -self.score(**cell, **named(point)),
            list(self.box.values()),
            maxiter=self.generations,
            popsize=8,
            tol=0,
            polish=False,
            rng=rng,
        )
        return named(best.x) | {"score": -best.fun, "evaluations": best.nfev}
