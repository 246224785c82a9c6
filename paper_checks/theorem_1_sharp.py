"""The constant 2 in (9) can be lowered to ½, and no further."""

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.suite.claim import Claim, Control, Group, Run, Tables
from paper_checks.suite.evidence import allowance, best_row, with_verdict
from simulations.search import Search
from simulations.verdicts import judge_within
from theory.robust_risk import robust_risk

STATEMENT = r"""For every sample, $$\mathrm{Rob} - \bar{z} \ge \sqrt{2\rho s^2/n} - \frac{M\rho}{2n},$$
and no smaller constant will do. For that we require that, from $n = 10^4$ on, a search finds a sample
that needs 0.499."""

# A sample has the values 0, `middle` and 1. The counts of the first two, and ρ, are powers of n.
BOX = {"zeros": (0.0, 1.0), "middles": (0.0, 1.0), "middle": (0.0, 1.0), "radius": (-0.2, 1.2)}


def sample_at(n: int, zeros: float, middles: float, middle: float, radius: float) -> dict:
    low = round((n - 1) ** zeros)
    between = round((n - low) ** middles) - 1
    return {"zeros": low, "middles": between, "middle": middle, "rho": float(n) ** radius}


def needed_constant(n: int, **point: float) -> float:
    """The remainder in units of Mρ/n."""
    at = sample_at(n, **point)
    z = np.array([0.0, at["middle"], 1.0])
    counts = np.array([at["zeros"], at["middles"], n - at["zeros"] - at["middles"]], dtype=float)
    mean = counts @ z / n
    expansion = mean + np.sqrt(2 * at["rho"] * (counts @ (z - mean) ** 2)) / n
    return float((expansion - robust_risk(z, at["rho"], counts=counts)) * n / at["rho"])


def measure(run: Run) -> pd.DataFrame:
    grid = {"n": [3, 10, 30, 100, 1000, 10**4, 10**5, 10**6]}
    found = run.sweep(Search(needed_constant, BOX, generations=60), grid, run.replicates(2))
    best = found.loc[found.groupby("n")["score"].idxmax()]
    samples = [sample_at(**point) for point in best[["n", *BOX]].to_dict("records")]
    return pd.DataFrame(samples).assign(
        n=best["n"].to_numpy(),
        needed=best["score"].to_numpy(),
        samples=found.groupby("n")["evaluations"].sum().to_numpy(),
    )


def judge(cells: pd.DataFrame, constant: float = 0.5) -> pd.DataFrame:
    needed, ceiling = cells["needed"], constant + allowance(1) * cells["n"] / cells["rho"]
    # A search that falls short shows nothing, so it can only leave the cell inconclusive.
    sharp = (needed >= constant - 0.001) | (cells["n"] < 10**4)
    return with_verdict(cells, judge_within(needed, needed.where(sharp), at_most=ceiling))


def reading(tables: Tables) -> str:
    cells = tables[""]
    worst = best_row(cells, "needed")
    return (
        f"A search over ρ and three-point samples tried {cells['samples'].sum():,} of them. The "
        f"worst needs {worst.needed:.7f}, at n = {worst.n:,} and ρ = {worst.rho:.3g}: nearly all "
        "losses at the top of the range, and about ρ/2 at the bottom.\n\nThe search is evidence, "
        r"and there is also a proof. If (8) fails, the weights $(1 + (z_i - \bar{z})/M)/n$ are "
        r"feasible, so $\mathrm{Rob} - \bar{z} \ge s^2/M$. And "
        r"$s\sqrt{2\rho/n} - s^2/M \le M\rho/2n$ for every $s$. One zero among $n - 1$ ones, at "
        r"$\rho = 2$, needs $\sqrt{1 - 1/n} - 1/2$, which tends to ½."
    )


CLAIMS = (
    Claim(
        "theorem-1-sharp",
        "The constant in (9) is ½",
        Group.FINDINGS,
        1,
        STATEMENT,
        measure,
        judge,
        Control("The bound with 0.499 in place of ½.", {"constant": 0.499}),
        reading,
        figures={
            "": [
                Panel(
                    "The worst sample found approaches the constant ½",
                    "n",
                    "sample size $n$",
                    r"½ − remainder in units of $M\rho/n$",
                    (
                        Series("0.5 - needed", "search", "points"),
                        Series("1 - sqrt(1 - 1 / n)", r"one zero, $\rho = 2$", reference=True),
                    ),
                )
            ]
        },
    ),
)
