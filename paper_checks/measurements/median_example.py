"""The evidence for Proposition 1 and the rate gap: how often each estimate is wrong."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from paper_checks.suite.claim import Run
from simulations.estimates import count_events
from simulations.exact import log_binomial_between, outcomes
from simulations.tilting import Tilt
from theory.problems.laws import FiniteLaw
from theory.problems.median import estimate, least_majority, median_law, paper_rho
from theory.robust_risk import robust_risk

# 326,000 and 327,000 stand on either side of the n at which 45 log n / n falls below δ.
SIZES = tuple(sorted([20, 21, 50, 326_000, 327_000, *(10**power for power in range(2, 13))]))
FIXED_RHO = {"ERM": 0.0, "ρ = 1/2": 0.5, "ρ = 2": 2.0}


@dataclass(frozen=True, eq=False)
class Evidence:
    """The exact and simulated probability of a nonzero excess, in each of the two families."""

    median: pd.DataFrame
    rare_loss: pd.DataFrame


def median_study(rng: np.random.Generator, size: int, estimator: str, n: int) -> dict:
    rho = rho_of(estimator, n)
    if estimator != "robust":
        return {"wrong": estimate(rng.multinomial(n, median_law(n).probabilities, size), rho) != 0}
    draw = _tilt(n).draw(rng, size)
    return {"wrong": (estimate(draw.counts, rho) != 0) & draw.kept}


def rare_loss_law(n: int) -> FiniteLaw:
    """The loss is θx on θ in [0, 1]. The mean of x is positive, so θ = 0 is best."""
    q = 0.9 * math.log(n) / n
    return FiniteLaw("rare loss", (1.0, -q / 2), (q, 1 - q))


def rare_loss_study(rng: np.random.Generator, size: int, estimator: str, n: int) -> dict:
    counts = rng.multinomial(n, rare_loss_law(n).probabilities, size)
    return {"wrong": _chooses_one(counts, estimator, n)}


def measure(run: Run) -> Evidence:
    tables = []
    for study, describe, estimators in [
        (median_study, _median_cell, ["robust", *FIXED_RHO]),
        (rare_loss_study, _rare_loss_cell, ["robust", "ERM"]),
    ]:
        cells = pd.DataFrame([describe(estimator, n) for estimator in estimators for n in SIZES])
        tables.append(cells.merge(pd.concat(_simulate(run, study, name) for name in estimators)))
    return Evidence(*tables)


def _simulate(run: Run, study: Callable[..., dict], estimator: str) -> pd.DataFrame:
    grid = {"estimator": [estimator], "n": SIZES}
    rows = run.sweep(study, grid, run.replicates(20_000), batch_size=20_000)
    return count_events(rows, rows["wrong"], list(grid))


def rho_of(estimator: str, n: int) -> float:
    return paper_rho(n) if estimator == "robust" else FIXED_RHO[estimator]


def _tilt(n: int) -> Tilt:
    return Tilt(n, median_law(n).probabilities, [0, 2], least_majority(n, paper_rho(n)))


def _median_cell(estimator: str, n: int) -> dict:
    rho, (p, delta, _) = rho_of(estimator, n), median_law(n).probabilities
    return {
        "estimator": estimator,
        "n": n,
        "rho": rho,
        "delta": delta,
        "exact": 2 * math.exp(log_binomial_between(least_majority(n, rho), n, n, p)),
        "ceiling": _tilt(n).ceiling if estimator == "robust" else 1.0,
    }


def _chooses_one(counts: np.ndarray, estimator: str, n: int) -> np.ndarray:
    """The objective is θ times the robust risk of x, so its sign decides."""
    return robust_risk(rare_loss_law(n).values, rho_of(estimator, n), counts=counts) < 0


def _rare_loss_cell(estimator: str, n: int) -> dict:
    law = rare_loss_law(n)
    every = outcomes(n, law.probabilities)
    exact = every.probability(_chooses_one(every.counts, estimator, n))
    return {"estimator": estimator, "n": n, "excess": law.mean, "exact": exact}
