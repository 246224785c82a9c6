"""Theorem 1: the remainder of the expansion is O(1/n), and usually zero."""

import math
from typing import Any

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.measurements import inexact_expansion, remainders
from paper_checks.measurements.inexact_expansion import (
    Bound,
    Cell,
    closest_call,
    probability_panel,
    t_n_exponent,
)
from paper_checks.suite.claim import Claim, Control, Group, Run, Tables
from paper_checks.suite.evidence import allowance, judged, with_verdict
from simulations.slopes import fit_slope
from simulations.verdicts import VIOLATED, judge_within
from theory.problems.laws import LAWS, FiniteLaw, two_point

BOUNDS = r"""Inequality (9): for every sample, $$\left(\sqrt{2\rho s^2/n} - 2M\rho/n\right)_+
\le \mathrm{Rob} - \bar{z} \le \sqrt{2\rho s^2/n}.$$"""

EXACT = r"""Equation (10): let $\sigma^2 = \mathrm{Var}\,Z$,
$n \ge \max\{24\rho/\sigma^2, 16/\sigma^2, 1\}M^2$ and
$t_n = \sigma(\sqrt{1 - 1/n} - 1/2) - M^2/n$. The expansion is exact with probability at least
$$1 - \exp(-n t_n^2/2M^2) \ge 1 - \exp(-n\sigma^2/36M^2).$$"""


def judge_bounds(samples: pd.DataFrame, constant: float = 2.0) -> pd.DataFrame:
    bound = np.minimum(samples["sd_term"], constant * samples["rho"] / samples["n"])
    breach = np.maximum(-samples["remainder"], samples["remainder"] - bound)
    groups = samples.assign(breach=breach).groupby(remainders.KEYS, sort=False)
    cells = groups.agg(
        samples=("remainder", "size"),
        least_remainder=("remainder", "min"),
        largest_remainder=("remainder", "max"),
        worst_breach=("breach", "max"),
    ).reset_index()
    worst = cells["worst_breach"]
    return with_verdict(cells, judge_within(worst, worst, at_most=allowance(1)))


def read_bounds(tables: Tables) -> str:
    cells = tables[""]
    worst = cells.query("law == 'every 2-point sample' and rho == 2 and n >= 100")
    return (
        f"Over {cells['samples'].sum():,} samples, the worst breach of either side is "
        f"{cells['worst_breach'].max():.1e}, against an allowance of {allowance(1):.0e} for "
        "rounding. The largest remainder of any two-point sample falls with slope "
        f"{fit_slope(worst['n'], worst['largest_remainder'], 0).slope:.3f} in n. That 1/n is the worst "
        "case over samples: under a fixed law the remainder soon becomes zero. No remainder exceeds "
        f"{cells.eval('largest_remainder * n / rho').max():.4f}$\\,M\\rho/n$, so the constant 2 "
        "is loose."
    )


def least_n(variance: Any, width: Any, rho: Any) -> Any:
    return np.maximum(np.maximum(24 * rho, 16) / variance, 1) * width**2


BOUND = Bound(least_n, t_n_exponent)


def measure_exact(run: Run) -> pd.DataFrame:
    cells = []
    for law in [*LAWS.values(), two_point(0.3, width=30.0)]:
        cheap = isinstance(law, FiniteLaw) and len(law.values) == 2
        for rho in (1.0, 4.0):
            threshold = least_n(law.variance, law.loss_range[1], rho)
            powers = range(-6, 5 if cheap else 2 if rho == 1 else 1)
            sizes = [max(3, math.ceil(threshold * 2.0**power)) for power in powers]
            cells += [Cell(law, n, rho) for n in sizes]
    return inexact_expansion.evidence(run, cells + inexact_expansion.closest_calls(run, BOUND))


def judge_exact(table: pd.DataFrame, hypotheses: bool = True) -> pd.DataFrame:
    weaker = -table["n"] * table["variance"] / (36 * table["M"] ** 2) / math.log(10)
    cells = inexact_expansion.judge(table.assign(log10_weaker=weaker), BOUND, hypotheses)
    out_of_order = (cells["n"] >= cells["least_n"]) & cells.eval("log10_claimed > log10_weaker")
    return cells.assign(verdict=cells["verdict"].mask(out_of_order, VIOLATED))


def read_exact(tables: Tables) -> str:
    cells = tables[""]
    return (
        "For finite laws the probability is exact, and the solver's simulated frequency must agree "
        "with it. That comparison has force only below the threshold on n, where inexact samples "
        f"are common: inside the hypotheses {judged(cells)['events'].sum():,} of "
        f"{judged(cells)['trials'].sum():,} samples were inexact. For the continuous laws, "
        "simulation cannot confirm a claimed probability below about "
        f"{cells['high'].min():.2g}, and such cells are inconclusive. {closest_call(cells)}"
    )


CLAIMS = (
    Claim(
        "theorem-1-bounds",
        "Theorem 1: bounds on the remainder",
        Group.CORE,
        2,
        BOUNDS,
        remainders.measure,
        judge_bounds,
        Control(r"The lower bound with $M\rho/4n$ in place of $2M\rho/n$.", {"constant": 0.25}),
        read_bounds,
        figures={
            "": [
                Panel(
                    rf"Largest remainder seen, $\rho = {rho}$",
                    "n",
                    "sample size $n$",
                    r"$\bar z + \sqrt{2\rho s^2/n} - \mathrm{Rob}$",
                    (
                        Series("largest_remainder", kind="joined"),
                        Series("2 * rho / n", r"bound $2M\rho/n$", "dashed", reference=True),
                    ),
                    where=f"rho == {rho} and law not in ('rare loss', 'every 3-point sample')",
                    by="law",
                    floor=1e-12,
                )
                for rho in (2, 20)
            ]
        },
    ),
    Claim(
        "theorem-1-exact",
        "Theorem 1: how often it is exact",
        Group.CORE,
        3,
        EXACT,
        measure_exact,
        judge_exact,
        Control("The same probability, without the condition on $n$.", {"hypotheses": False}),
        read_exact,
        figures={
            "": [
                probability_panel(
                    r"Finite laws, $\rho = 1$",
                    "rho == 1 and law in ('fair coin', 'rare gain', 'skewed')",
                ),
                probability_panel(
                    r"Continuous laws, $\rho = 1$",
                    "rho == 1 and law in ('uniform', 'Beta(5, 2)')",
                    Series("simulated", kind="points", where="events == 0"),
                    Series("high", "upper limit of simulation", "dotted"),
                ),
            ]
        },
    ),
)
