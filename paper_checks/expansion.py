"""Condition (8): exactly when the robust risk equals its variance expansion."""

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.measurements.remainders import KEYS, measure
from paper_checks.suite.claim import Claim, Control, Group, Tables
from paper_checks.suite.evidence import allowance, with_verdict
from simulations.verdicts import judge_within

STATEMENT = r"""Condition (8): $$\mathrm{Rob} = \bar{z} + \sqrt{2\rho s^2/n}
\quad\text{if and only if}\quad \min_i \frac{\sqrt{2\rho}\,(z_i - \bar{z})}{\sqrt{n s^2}} \ge -1.$$"""


def judge(samples: pd.DataFrame, limit: float = -1.0) -> pd.DataFrame:
    shortfall = (limit - samples["least_tilt"]).clip(lower=0)
    equal = samples["remainder"].abs() <= allowance(1)
    # The ball is strongly convex, so missing (8) by v leaves a remainder of v²√(2ρs²/n)/4ρ or more.
    visible = shortfall**2 * samples["sd_term"] / (4 * samples["rho"]) > 2 * allowance(1)
    met = shortfall == 0
    flags = samples[KEYS].assign(
        samples=1,
        meet_8=met,
        miss_8=visible,
        too_close_to_call=~met & ~visible,
        broken=(met & ~equal) | (visible & equal),
    )
    cells = flags.groupby(KEYS, sort=False).sum().reset_index()
    return with_verdict(cells, judge_within(cells["broken"], cells["broken"], at_most=0))


def near_the_boundary(samples: pd.DataFrame) -> pd.DataFrame:
    shown = samples.query("n == 10 and rho == 2 and -1.6 < least_tilt < -0.6")
    shown = shown[shown["law"].isin(["every 3-point sample", "uniform", "Beta(5, 2)"])]
    return shown.groupby("law").head(100)[["law", "least_tilt", "remainder"]]


def reading(tables: Tables) -> str:
    total = tables[""].sum(numeric_only=True).astype(np.int64)
    return (
        f"Of {total.samples:,} samples, {total.meet_8:,} meet (8), {total.miss_8:,} miss it, and "
        f"{total.too_close_to_call:,} lie too close to the boundary for rounding to tell. "
        f"{total.broken:,} break the equivalence. The condition and the expansion come from NumPy, "
        "and the robust risk from the solver. Enumeration settles the claim for its supports and "
        "sizes; for the continuous laws it is only sampled."
    )


CLAIMS = (
    Claim(
        "expansion",
        "When the expansion is exact",
        Group.CORE,
        1,
        STATEMENT,
        measure,
        judge,
        Control("The condition with $-2$ in place of $-1$.", {"limit": -2.0}),
        reading,
        figures={
            "": [
                Panel(
                    r"The remainder starts at $-1$ ($n = 10$, $\rho = 2$)",
                    "least_tilt",
                    "left side of (8)",
                    r"$\bar z + \sqrt{2\rho s^2/n} - \mathrm{Rob}$",
                    (Series("remainder", kind="points"),),
                    log="",
                    table="samples",
                    by="law",
                    shade=("least_tilt >= -1", "(8) is met"),
                ),
            ]
        },
        tables={"samples": near_the_boundary},
    ),
)
