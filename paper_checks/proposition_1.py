"""Proposition 1: on the three-point median example, the robust estimate beats ERM."""

import math

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr

from figures.panels import Panel, Series
from paper_checks.measurements.median_example import Evidence, measure
from paper_checks.suite.claim import Claim, Control, Group, Tables
from paper_checks.suite.evidence import best_row, judge_probability, judged, log10

EXAMPLE = r"""Let $\ell(\theta, x) = \vert\theta - x\vert - \vert x\vert$ on $\Theta = [-1, 1]$,
with $P(X = \pm 1) = (1 - \delta)/2$ and $P(X = 0) = \delta = 1/\sqrt{n}$. The excess risk is
$\delta\vert\theta\vert$, and ties go to $\theta = 0$. """

ROBUST = r"""With $n \ge \rho = 3\log n$, the robust estimate has
$$P\left(\text{excess} \le \frac{45\log n}{n}\right) \ge 1 - \frac{4}{n}.$$"""

ERM = r"""The empirical risk minimiser (ERM) has $$P(\text{excess} \ge n^{-1/2}) \ge
2\Phi\left(-\sqrt{\frac{n}{n - 1}}\right) - \frac{2\sqrt{2}}{\sqrt{\pi e n}}.$$"""


def judge_robust(evidence: Evidence, hypotheses: bool = True) -> pd.DataFrame:
    cells = evidence.median.query("estimator != 'ERM'")
    cells = cells.assign(excess_bound=45 * np.log(cells["n"]) / cells["n"])
    # The excess is 0 or δ, so the bound fails just when the estimate is not 0 and δ exceeds it.
    vacuous = cells["excess_bound"] >= cells["delta"]
    applies = (cells["estimator"] == "robust") | (not hypotheses)
    return judge_probability(cells, log10(4 / cells["n"]), applies=applies, vacuous=vacuous)


def read_robust(tables: Tables) -> str:
    cells = tables[""]
    first = judged(cells).iloc[0]
    crossing = brentq(lambda n: 45 * math.log(n) / n - n**-0.5, 10, 1e9)
    return (
        f"The excess is never more than δ, so the bound says nothing until n = {crossing:,.0f}. The "
        "table gives the probability of a nonzero excess, which beyond that n is the probability "
        f"that the bound fails: {first.exact:.1e} at n = {first.n:,}, against a claimed "
        f"{first.claimed:.1e}. Plain simulation would see only zeros. So the cells at ρ = 3 log n "
        "draw from a tilted multinomial, minimise the robust risk with the solver, and reweight. "
        "The cells at small ρ are outside the hypotheses, and confirm the exact law by plain "
        f"simulation. Simulation and exact law agree in {cells['agrees'].sum()} of {len(cells)} "
        "cells. The example shows that the bound holds, not that it is tight."
    )


def judge_erm(evidence: Evidence, correction: float = 2 * math.sqrt(2)) -> pd.DataFrame:
    cells = evidence.median.query("estimator == 'ERM'")
    n = cells["n"].astype(float)
    claimed = 2 * ndtr(-np.sqrt(n / (n - 1))) - correction / np.sqrt(math.pi * math.e * n)
    # The event is |θ| = 1. Comparing the excess with n^(−½) would be a tie in floating point.
    return judge_probability(cells, log10(claimed.clip(lower=0)), at_least=True)


def read_erm(tables: Tables) -> str:
    cells = tables[""]
    first, last = cells.query("n == 20").iloc[0], best_row(cells, "n")
    return (
        "ERM's excess is exactly $n^{-1/2}$ when more than half of the sample is 1, or is −1, so "
        f"the probability is a binomial tail. At n = 20 it is {first.exact:.4f}, against a claimed "
        f"{first.claimed:.4f}. At n = {last.n:.0e} the two are {last.exact:.7f} and "
        f"{last.claimed:.7f}: the bound is sharp in the limit. Only the exact law can resolve that "
        "difference. Simulation, which minimises the empirical risk, confirms it to about "
        f"±{(cells['high'] - cells['low']).max() / 2:.2f}."
    )


SIMULATED = Series("simulated", "simulated", "points", ("low", "high"))

CLAIMS = (
    Claim(
        "proposition-1-robust",
        "Proposition 1: the robust estimate",
        Group.CORE,
        4,
        EXAMPLE + ROBUST,
        measure,
        judge_robust,
        Control(r"The same bound for $\rho = 1/2$ and $\rho = 2$.", {"hypotheses": False}),
        read_robust,
        figures={
            "": [
                Panel(
                    title,
                    "n",
                    "sample size $n$",
                    "P(nonzero excess)",
                    (Series("exact", "exact"), SIMULATED, *more),
                    where=where,
                    by="estimator",
                    shade=shade,
                )
                for title, where, more, shade in [
                    (
                        r"$\rho = 3 \log n$, by importance sampling",
                        "estimator == 'robust'",
                        [Series("claimed", "claimed $4/n$", "dashed", reference=True)],
                        ("verdict == 'vacuous'", "bound is vacuous"),
                    ),
                    (r"Small $\rho$, by plain simulation", "estimator != 'robust'", [], None),
                ]
            ]
        },
    ),
    Claim(
        "proposition-1-erm",
        "Proposition 1: ERM is slow",
        Group.CORE,
        5,
        EXAMPLE + ERM,
        measure,
        judge_erm,
        Control("The bound without its second term.", {"correction": 0.0}),
        read_erm,
        figures={
            "": [
                Panel(
                    "ERM misses the median with constant probability",
                    "n",
                    "sample size $n$",
                    r"P(excess $\geq n^{-1/2}$)",
                    (
                        Series("exact", "exact"),
                        SIMULATED,
                        Series("claimed", "claimed, at least", "dashed", reference=True),
                    ),
                    log="x",
                )
            ]
        },
    ),
)
