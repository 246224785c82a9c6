import numpy as np
import pytest

from tests.theory.minimisers.conic import FORMULAS, draw
from theory.losses import LOSSES
from theory.minimisers.curvature import curvature
from theory.minimisers.features import Dense
from theory.minimisers.problem import Problem
from theory.minimisers.regulariser import Regulariser
from theory.minimisers.smoothing import Smoothing


@pytest.mark.parametrize("loss", FORMULAS)
@pytest.mark.parametrize(("rho", "on_sphere"), [(0, None), (1, True), (50, True), (1e6, False)])
def test_derivatives_against_differences(loss, rho, on_sphere):
    X, y = draw(loss, 40, 1)
    counts = 1.0 + np.arange(40) % 3
    share, ball = counts / counts.sum(), Regulariser(0.0)
    problem = Problem(Dense(X), np.ones(1), y, counts, share, LOSSES[loss], rho, ball, False, 0.0)
    smoothing = Smoothing(problem, share, np.zeros(40), 0.02, 0.5)
    score, direction = np.random.default_rng(1).standard_normal((2, 40))
    before, point, after = (smoothing.at(score + t * direction) for t in (-1e-6, 0, 1e-6))
    assert (point.weighting and point.weighting.on_sphere) is on_sphere

    slope = (after.value - before.value) / 2e-6
    assert point.gradient @ direction == pytest.approx(slope, abs=1e-7)
    bend = curvature(smoothing, point, caution=0)
    product = bend.diagonal * direction - (bend.factors @ direction) @ bend.factors
    np.testing.assert_allclose(product, (after.gradient - before.gradient) / 2e-6, atol=1e-6)
