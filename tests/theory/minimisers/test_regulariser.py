import cvxpy as cp
import numpy as np
import pytest

from theory.minimisers.regulariser import Regulariser


@pytest.mark.parametrize("alpha", [0, 0.05, 10])
@pytest.mark.parametrize(("l1", "l2"), [(2, 0), (0, 2), (1, 10), (3, 0.1)])
@pytest.mark.parametrize("size", [0, 1])
def test_conjugate_against_cvxpy(alpha, l1, l2, size):
    v, w = size * np.array([3, -3, 2.5, 0, 0.1, -1]), cp.Variable(6)
    goal = cp.Maximize(v @ w - alpha * cp.sum_squares(w))
    value = cp.Problem(goal, [l1 * cp.norm1(w) + l2 * cp.norm2(w) <= 5]).solve(solver=cp.CLARABEL)
    assert Regulariser(alpha, 5, l1, l2).conjugate(v) == pytest.approx(value, abs=1e-6)
