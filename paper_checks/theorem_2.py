"""Theorem 2: the expansion is exact uniformly over a class. As printed, it lacks tₙ ≥ 0."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.measurements import inexact_expansion
from paper_checks.measurements.inexact_expansion import Bound, Cell, closest_call, t_n, t_n_exponent
from paper_checks.suite.claim import Claim, Control, Group, Run, Tables
from paper_checks.suite.evidence import judged
from simulations.verdicts import VIOLATED
from theory.problems.laws import FiniteLaw, two_point

STATEMENT = r"""Let $t_n = \tau(\sqrt{1 - 1/n} - 1/2) - M^2/n$ and $\tau^2 \ge 32\rho M^2/n$%s.
With probability at least $$1 - N(F, \tau/32, L^\infty)\exp(-n t_n^2/2M^2),$$ the expansion is exact
for every $f$ in $F$ with $\mathrm{Var}\,f \ge \tau^2$."""

WITNESS_LAW, WITNESS_N = two_point(0.0330986, 1000.0), 1000
WITNESS = """
from math import exp, sqrt
q, n, M, rho = 0.0330986, 1000, 1000, 1  # the loss is 0 with probability q, and else M
tau = M * sqrt(q * (1 - q))
assert tau**2 >= 32 * rho * M**2 / n
t = tau * (sqrt(1 - 1 / n) - 0.5) - M**2 / n
print(exp(-n * t**2 / (2 * M**2)))  # the claimed probability of an inexact expansion
print(n * q * (1 - q) ** (n - 1))  # the true one: (8) fails when exactly one loss is 0
"""


def least_n_printed(variance: Any, width: Any, rho: Any) -> Any:
    return 32 * rho * width**2 / variance


def least_n_repaired(variance: Any, width: Any, rho: Any) -> Any:
    """Also tₙ ≥ 0, which is a quadratic inequality in 1/n."""
    a = width**2 / np.sqrt(variance)
    root = (a + 1 + np.sqrt((a + 1) ** 2 + 3 * a**2)) / 1.5
    return np.maximum(least_n_printed(variance, width, rho), root)


PRINTED, REPAIRED = Bound(least_n_printed, t_n_exponent), Bound(least_n_repaired, t_n_exponent)


def measure(run: Run) -> pd.DataFrame:
    """One function with τ = its sd, and the class of all functions from a few points to [0, 1]."""
    cells = [Cell(WITNESS_LAW, WITNESS_N, 1.0, "witness")]
    for width in (1.0, 10.0, 30.0, 100.0, 200.0, 300.0, 500.0, 700.0, 1500.0):
        cells.append(Cell(two_point(WITNESS_LAW.probabilities[0], width), WITNESS_N, 1.0, "scale"))
    cells += [Cell(WITNESS_LAW, n, 1.0) for n in (100, 10_000, 20_000, 100_000)]
    cells += [Cell(two_point(0.5), 200, rho) for rho in (1.0, 10.0, 100.0)]
    for points in (2, 3):
        law = FiniteLaw(
            f"all functions on {points} points", (0, *[1] * (points - 1)), (1 / points,) * points
        )
        threshold = least_n_repaired(law.variance, 1.0, 2.0)
        sizes = [int(np.ceil(threshold * share)) for share in (1 / 16, 1 / 8, 0.25, 0.5, 1, 1.5, 2)]
        cells += [Cell(law, n, 2.0, "class", whole_class=True) for n in sizes]
    table = inexact_expansion.evidence(run, cells + inexact_expansion.closest_calls(run, REPAIRED))
    tau = np.sqrt(table["variance"])
    points = table["law"].map({cell.law.name: _points(cell) for cell in cells}).fillna(0)
    covering_number = np.ceil(16 * table["M"] / tau) ** points  # a grid of step τ/16 at each point
    return table.assign(
        tau=tau, t_n=t_n(tau, table["M"], table["n"]), covering_number=covering_number
    )


def _points(cell: Cell) -> int:
    return len(cell.law.values) if cell.whole_class and isinstance(cell.law, FiniteLaw) else 0


def read_printed(tables: Tables) -> str:
    cells = tables[""]
    witness, broken = (
        cells.query("source == 'witness'").iloc[0],
        cells.query("verdict == 'violated'"),
    )
    return (
        "The theorem squares $t_n$ without requiring it to be positive. $t_n$ also changes with the "
        "units of the loss, while the event does not. So a large $M$ makes $t_n$ very negative and "
        f"the claimed probability tiny. The witness is one function with $t_n$ = {witness.t_n:.0f}: "
        f"the claimed probability of an inexact expansion is {witness.claimed:.1e}, and the exact "
        f"one is {witness.exact:.2e}. Of the {len(broken)} violated cells, "
        f"{(broken['t_n'] < 0).sum()} have $t_n < 0$.\n\nThis is our own finding, and the authors "
        r"have not confirmed it. The theorem survives our checks once $t_n \ge 0$ is required, and "
        r"for $M \le 1$ and $\rho \ge 1$ its hypothesis already implies that. Theorem 1 is not "
        r"affected, because it requires $n \ge M^2$."
    )


def read_repaired(tables: Tables) -> str:
    cells = tables[""]
    return (
        f"{judged(cells)['whole_class'].sum()} of the judged cells take the whole class of functions "
        "from two or three equally likely points to [0, 1], an infinite class, with its covering "
        "number bounded by a grid. By Cauchy–Schwarz, some function of that class is inexact just "
        "when the indicator of all points but one is, so enumerating the counts gives the exact "
        f"probability for the whole class. {closest_call(cells)} The repair is ours, and these "
        "cells do not prove it."
    )


CONTROL = Control(r"The same probability without any condition on $\tau$.", {"hypotheses": False})
BY_SCALE = Panel(
    r"One law in different units ($n = 1000$, $\rho = 1$)",
    "M",
    "width $M$ of the loss",
    r"$\log_{10}$ P(expansion is inexact)",
    (
        Series("log10_exact", "exact", "joined"),
        Series("log10_claimed", "claimed, at most", "joined"),
    ),
    log="x",
    where="source in ('scale', 'witness') and M <= 1000",
    shade=("t_n < 0", "$t_n < 0$"),
)
WHOLE_CLASS = inexact_expansion.probability_panel(
    r"Whole classes, $\rho = 2$", "whole_class", floor=1e-200
)

CLAIMS = (
    Claim(
        "theorem-2",
        "Theorem 2 as printed",
        Group.ERRATA,
        1,
        STATEMENT % "",
        measure,
        partial(inexact_expansion.judge, bound=PRINTED),
        CONTROL,
        read_printed,
        figures={"": [BY_SCALE]},
        expected=VIOLATED,
        witness=WITNESS,
    ),
    Claim(
        "theorem-2-repaired",
        "Theorem 2 with tₙ ≥ 0",
        Group.ERRATA,
        1.5,
        STATEMENT % r", and require $t_n \ge 0$",
        measure,
        partial(inexact_expansion.judge, bound=REPAIRED),
        CONTROL,
        read_repaired,
        figures={"": [WHOLE_CLASS]},
    ),
)
