import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from theory.minimisers import minimise

pytestmark = pytest.mark.filterwarnings("error")

X, Y = np.array([[0.0, 1], [1, 0], [2, 3], [3, 1]]), np.array([1.0, -1, -1, 1])


def spoiled(value):
    bad = X.copy()
    bad[2, 1] = value
    return bad


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"loss": "huber"}, ValueError, "loss must be one of .*'hinge'.*not 'huber'"),
        ({"rho": -1}, ValueError, "rho must be .* at least 0, not -1"),
        ({"alpha": np.nan}, ValueError, "alpha must be finite and at least 0, not nan"),
        ({"alpha": "1"}, TypeError, "alpha must be one real number, not '1'"),
        ({"radius": 0}, ValueError, "radius must be finite and above 0, not 0"),
        ({"radius": 1, "l1": 0}, ValueError, "l1 or l2 must be above 0"),
        ({"l2": -1}, ValueError, "l2 must be .* not -1"),
        ({"tol": 0}, ValueError, "tol must be .* above 0, not 0"),
        ({"max_iter": 0}, ValueError, "max_iter must be .* above 0, not 0"),
        ({"max_iter": 2.5}, TypeError, "max_iter must be an integer, not 2.5"),
        ({"fit_intercept": "no"}, TypeError, "fit_intercept must be True or False, not 'no'"),
        ({"start": [0, 0]}, TypeError, "start must be an earlier Fit or None, not list"),
        ({"X": X[0]}, ValueError, r"X must be a matrix .* shape \(2,\)"),
        ({"X": X[:0]}, ValueError, r"X must be a matrix .* shape \(0, 2\)"),
        ({"X": sparse.csr_array(X * 1j)}, TypeError, "X must hold real numbers"),
        ({"X": spoiled(np.nan)}, ValueError, r"X\[2, 1\] is nan"),
        ({"X": spoiled(1e200)}, ValueError, r"X\[2, 1\] is 1e\+200"),
        ({"X": sparse.csr_array(spoiled(-np.inf))}, ValueError, r"X\[2, 1\] is -inf"),
        ({"y": Y[:3]}, ValueError, r"y must have shape \(4,\) to match X, not \(3,\)"),
        ({"y": [0, 1, 0, 1]}, ValueError, r"y must be -1 or 1 .* y\[0\] is 0"),
        ({"y": [1, 1, 1, 1]}, ValueError, "one class only"),
        ({"y": [1, np.nan, 1, 1], "loss": "squared"}, ValueError, r"y\[1\] is nan"),
        ({"counts": [1, 0, 0, 1]}, ValueError, "one class only"),
        ({"counts": [1, -2, 1, 1]}, ValueError, r"counts\[1\] is -2"),
        ({"counts": [0, 0, 0, 0]}, ValueError, "counts must have an entry above 0"),
    ],
)
def test_bad_input_is_named(change, error, message):
    with pytest.raises(error, match=message):
        minimise(**{"X": X, "y": Y, "loss": "logistic", "rho": 1, **change})


def test_start_of_another_width_is_refused():
    start = minimise(X[:, :1], Y, loss="squared", rho=1)
    with pytest.raises(ValueError, match=r"start.coef must have shape \(2,\)"):
        minimise(X, Y, loss="squared", rho=1, start=start)


def test_entries_stored_twice_are_added_without_changing_the_input():
    halves = sparse.csc_array(
        (np.repeat(X.T.ravel() / 2, 2), np.tile(np.repeat([0, 1, 2, 3], 2), 2), [0, 8, 16])
    )
    fit = minimise(halves, Y, loss="squared", rho=1, tol=1e-12)
    assert fit.coef == pytest.approx(minimise(X, Y, loss="squared", rho=1, tol=1e-12).coef)
    assert halves.nnz == 16 and (halves.toarray() == X).all()


def test_minimiser_does_not_load_scikit_learn_or_pandas():
    code = "import sys, theory.minimisers; assert not {'sklearn', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
