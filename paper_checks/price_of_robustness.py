"""Where robustness costs: the median of a Bernoulli law that is nearly fair."""

import math

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.measurements.median_example import rho_of
from paper_checks.suite.claim import Claim, Control, Group, Run, Tables
from paper_checks.suite.evidence import with_interval, with_verdict
from simulations.estimates import count_events
from simulations.exact import log_binomial_between
from simulations.search import Search
from simulations.verdicts import judge_within
from theory.problems.median import estimate, least_majority

STATEMENT = r"""Let $\ell(\theta, x) = \vert\theta - x\vert - \vert x\vert$ on $\Theta = [0, 1]$, with
$X \sim \mathrm{Bernoulli}(p)$. With $\rho = 3\log n$, the robust estimate's
$$\sqrt{n}\,\max_p E[\text{excess}]$$ grows with $n$, while ERM's settles near 0.17. We require a rise
of at least 1% with each tenfold $n$, and that ERM's is in $[0.16, 0.18]$ from $n = 1000$ on."""

GRID = {"estimator": ["robust", "ERM"], "n": [10**power for power in range(2, 11)]}


def p_wrong(estimator: str, n: int, p: float) -> float:
    """The risk is θ(1 − 2p), so the best θ is 1 if p > ½, and else 0."""
    least = least_majority(n, rho_of(estimator, n))
    first, last = (0, least - 1) if p > 0.5 else (least, n)
    return math.exp(log_binomial_between(first, last, n, p))


def p_at(n: int, drift: float) -> float:
    return (1 + math.tanh(drift / math.sqrt(n))) / 2


def scaled_excess(estimator: str, n: int, drift: float) -> float:
    p = p_at(n, drift)
    return math.sqrt(n) * abs(2 * p - 1) * p_wrong(estimator, n, p)


def study(rng: np.random.Generator, size: int, estimator: str, n: int, p: float) -> dict:
    # With no x = −1 in the sample, the minimiser over [−1, 1] lies in [0, 1].
    theta = estimate(rng.multinomial(n, [0, 1 - p, p], size), rho_of(estimator, n))
    return {"wrong": theta != (p > 0.5)}


def measure(run: Run) -> pd.DataFrame:
    # Past 30 standard deviations from ½ both estimators are right but for e⁻¹⁵⁰.
    search = Search(scaled_excess, {"drift": (-30.0, 30.0)}, generations=30)
    found = run.sweep(search, GRID, run.replicates(2))
    cells = found.loc[found.groupby(list(GRID))["score"].idxmax()]
    cells = cells[list(GRID)].assign(
        p=list(map(p_at, cells["n"], cells["drift"])), scaled_excess=cells["score"]
    )
    grid = cells[[*GRID, "p"]].to_dict("records")
    rows = run.sweep(study, grid, run.replicates(10_000), batch_size=10_000)
    cells = cells.assign(exact=[p_wrong(**cell) for cell in grid])
    return cells.merge(count_events(rows, rows["wrong"], list(GRID)))


def judge(cells: pd.DataFrame, growing: str = "robust") -> pd.DataFrame:
    excess = cells["scaled_excess"]
    growth = excess / excess.groupby(cells["estimator"]).shift()
    grows = judge_within(growth, growth, at_least=1.01, applies=growth.notna())
    settles = judge_within(excess, excess, at_least=0.16, at_most=0.18, applies=cells["n"] >= 1000)
    verdict = np.where(cells["estimator"] == growing, grows, settles)
    return with_verdict(with_interval(cells.assign(growth=growth)), verdict)


def reading(tables: Tables) -> str:
    excess = tables[""].pivot_table("scaled_excess", "n", "estimator")
    first, last = excess.iloc[0], excess.iloc[-1]
    return (
        "The robust estimate stays at θ = 0, where the loss has no variance, until the evidence for "
        r"θ = 1 exceeds $\sqrt{2\rho}$ standard errors. That wins in Proposition 1, and loses here. "
        f"From n = {excess.index[0]} to {excess.index[-1]:.0e}, its scaled excess at the worst p "
        f"rises from {first.robust:.2f} to {last.robust:.2f}, while ERM's ends at {last.ERM:.4f}. "
        "The worst p comes from a search on the exact law, and simulation with the solver agrees "
        "there. This contradicts nothing in the paper, whose oracle inequality allows it."
    )


SCALE = "scaled_excess / exact * "
CLAIMS = (
    Claim(
        "price-of-robustness",
        "Where the robust estimate loses",
        Group.FINDINGS,
        2,
        STATEMENT,
        measure,
        judge,
        Control("The same with the two estimators exchanged.", {"growing": "ERM"}),
        reading,
        figures={
            "": [
                Panel(
                    "The median of a Bernoulli law, at the worst $p$",
                    "n",
                    "sample size $n$",
                    r"$\sqrt{n}$ × expected excess risk",
                    (
                        Series("scaled_excess", "exact"),
                        Series(
                            SCALE + "simulated",
                            "simulated",
                            "points",
                            (SCALE + "low", SCALE + "high"),
                        ),
                    ),
                    log="x",
                    by="estimator",
                    ylim=(0, None),
                )
            ]
        },
    ),
)
