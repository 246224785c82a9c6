import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from tests.simulations.studies import serial
from varreg import studies
from varreg.spec import read_spec

M = 20_000
EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))


def run(study, **cell):
    return serial(study, [cell], replicates=M, batch_size=5000)


def assert_frequency(events, probability):
    assert stats.binomtest(int(events.sum()), M, probability).pvalue > 1e-4


def test_median_against_the_binomial_law():
    # The empirical minimiser moves exactly when −1 or 1 has a strict majority.
    erm = run(studies.median, n=100, method="erm")
    assert_frequency(erm.wrong, 2 * stats.binom.sf(50, 100, 0.45))
    assert set(erm.excess) == {0, 0.1}
    # The robust one moves when the χ² ball, here of ρ = ½, cannot bring that majority down to ½.
    k = np.arange(51, 100)
    least = k[k / 100 - np.sqrt(k / 100 * (1 - k / 100) / 100) > 0.5][0]
    robust = run(studies.median, n=100, rho=0.5)
    assert_frequency(robust.wrong, 2 * stats.binom.sf(least - 1, 100, 0.45))


def test_expansion_against_the_binomial_law():
    # With k zeros among n losses in {0, 1}, (8) fails if k > 0 and 2ρ(n − k) > nk.
    table = run(studies.expansion, n=100, rho=2, law="rare gain")
    k = np.arange(1, 101)
    assert_frequency(~table.exact, stats.binom.pmf(k[4 * (100 - k) > 100 * k], 100, 0.05).sum())
    assert ((table.gap > 0) == ~table.exact).all()


def test_coverage_against_the_binomial_law():
    # At n = 30 the asymptotic bound misses the mean 0.05 only when no loss is seen.
    assert_frequency(run(studies.coverage, n=30, method="asymptotic").miss, 0.95**30)
    slack = run(studies.coverage, n=300, method="hoeffding").slack
    assert stats.ttest_1samp(slack, np.sqrt(np.log(20) / 600)).pvalue > 1e-4


@pytest.mark.parametrize(("cell", "message"), [({"n": 2.5}, "n must"), ({"law": "x"}, "law must")])
def test_bad_cells_are_named(cell, message):
    with pytest.raises(ValueError, match=message):
        studies.coverage(np.random.default_rng(0), 2, **{"n": 5} | cell)


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_examples_run(path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    plan = read_spec(path)
    study, batch_size = plan.experiment.study, plan.experiment.batch_size
    table = serial(study, plan.cells, replicates=2, batch_size=batch_size)
    assert table.error.isna().all()
    assert path.read_text().split("--y ")[1].split()[0] in table
