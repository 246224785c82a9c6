import numpy as np
import pandas as pd
import pytest
from scipy import stats

from paper_checks.experiments import comparisons
from simulations.estimates import level

VALUES = np.random.default_rng(0).normal(5, 1, 20)
FITS = pd.DataFrame(
    {"rho": 0.0, "train risk": VALUES, "test risk": VALUES, "dual_gap": 1e-7, "certified": True}
)
WIDTH = stats.t.isf(level(2) / 2, 19) * np.sqrt(2) * stats.sem(VALUES) + 0.005


def compare(fits, train, test):
    published = comparisons.printed_table(["risk"], {0.0: (train, test)})
    return comparisons.against_published(fits, published, 0.005)


@pytest.mark.parametrize("side", [-1, 1])
def test_the_tolerance_against_scipy(side):
    cells = compare(FITS, *(VALUES.mean() + side * WIDTH * np.array([0.9999, 1.0001])))
    assert cells[["sample", "verdict"]].to_numpy().tolist() == [
        ["train", "reproduced"],
        ["test", "differs"],
    ]


def test_one_uncertified_fit_withholds_the_verdict_and_is_reported():
    fits = FITS.assign(certified=FITS.index != 3)
    assert set(compare(fits, VALUES.mean(), 100)["verdict"]) == {"inconclusive"}
    assert comparisons.remarks(fits, "subset") == "1 of 20 rows have an UNCERTIFIED fit; subset"
    assert "UNCERTIFIED" in comparisons.read_certificates(fits)
    assert comparisons.remarks(FITS) == ""
