"""The rate gap of Proposition 1, and the project's headline figure."""

import numpy as np
import pandas as pd

from figures.panels import Panel, Series
from paper_checks.measurements.median_example import Evidence, measure
from paper_checks.suite.claim import Claim, Control, Group, Tables
from paper_checks.suite.evidence import with_interval, with_verdict
from simulations.slopes import fit_slope
from simulations.verdicts import HOLDS, judge_within

STATEMENT = r"""In Proposition 1's example, ERM converges at $n^{-1/2}$, and the robust estimate at
$\log n/n$ or faster. We require that the log-log slope of ERM's expected excess lies in
$[-0.55, -0.45]$, and that the robust estimate's expected excess is below $\log n/n$ at every $n$."""


def judge(evidence: Evidence, fast: str = "robust") -> pd.DataFrame:
    both = evidence.median.query("estimator in ('ERM', 'robust')")
    median, rare = with_interval(both), with_interval(evidence.rare_loss)
    cells = pd.DataFrame({"n": median["n"].unique()})
    agrees = np.ones(len(cells), dtype=bool)
    for estimator in ("ERM", "robust"):
        one, other = (t[t["estimator"] == estimator].reset_index() for t in (median, rare))
        name = estimator.lower()
        cells[f"p_{name}"] = one["exact"]
        cells[f"excess_{name}"] = one["delta"] * one["exact"]
        for column in ("simulated", "low", "high"):
            cells[f"{column}_{name}"] = one["delta"] * one[column]
        # The excess takes two values, so the quantile is the larger if that is likelier than 1/n.
        cells[f"quantile_{name}"] = one["delta"] * (one["exact"] > 1 / one["n"])
        cells[f"rare_loss_quantile_{name}"] = other["excess"] * (other["exact"] > 1 / other["n"])
        agrees &= one["agrees"].to_numpy() & other["agrees"].to_numpy()
    slope = fit_slope(cells["n"], cells["excess_erm"], 0).slope
    slow = judge_within(slope, slope, at_least=-0.55, at_most=-0.45)
    excess = cells[f"excess_{fast}"]
    below = judge_within(excess, excess, at_most=np.log(cells["n"]) / cells["n"])
    cells = cells.assign(slope_erm=slope, agrees=agrees)
    return with_verdict(cells, np.where(slow == HOLDS, below, slow))


def reading(tables: Tables) -> str:
    cells = tables[""]
    last = cells.iloc[-1]
    scale = np.log(last.n) / last.n
    return (
        f"ERM's exact expected excess has slope {last.slope_erm:.3f}. The robust estimate's has "
        f"slope {fit_slope(cells['n'], cells['excess_robust'], 0).slope:.1f}: this example beats "
        "log n / n by far, so it cannot show that rate. Its robust excess is exactly 0 in almost "
        "every sample, and the simulated points come from importance sampling through the solver."
        "\n\nA rare-loss family attains the rate: the loss is θx on [0, 1], where x is 1 with "
        "probability q = 0.9 log n / n and −q/2 otherwise. There the (1 − 1/n)-quantile of the "
        f"robust excess is {last.rare_loss_quantile_robust / scale:.3f} log n / n at the largest "
        f"n, and ERM's is {last.rare_loss_quantile_erm / scale:.3f} log n / n. So that family "
        "shows that the rate is attained, and not a gap."
    )


FIGURE = [
    Panel(
        "Expected excess risk",
        "n",
        "sample size $n$",
        "expected excess risk",
        (
            Series("excess_erm", "ERM, exact", colour=1),
            Series("simulated_erm", "ERM, simulated", "points", ("low_erm", "high_erm"), colour=1),
            Series("n ** -0.5", "$n^{-1/2}$", "dotted", reference=True),
            Series("excess_robust", "robust, exact", colour=0),
            Series(
                "simulated_robust",
                "robust, importance-sampled",
                "points",
                ("low_robust", "high_robust"),
                colour=0,
            ),
            Series("log(n) / n", r"$\log n \,/\, n$", "dashed", reference=True),
        ),
        where="n <= 1e9",
    ),
    Panel(
        "The quantile that the paper bounds",
        "n",
        "sample size $n$",
        "$(1 - 1/n)$-quantile of the excess risk",
        (
            Series("quantile_erm", "ERM", "joined", colour=1),
            Series("quantile_robust", "robust", "joined", colour=0),
            Series("rare_loss_quantile_robust", "rare-loss family, both", "joined", colour=2),
            Series("45 * log(n) / n", r"bound $45 \log n \,/\, n$", "dashed", reference=True),
        ),
        where="n <= 1e9",
        shade=("45 * log(n) / n >= n ** -0.5", "bound is vacuous"),
    ),
]

CLAIMS = (
    Claim(
        "rate-gap",
        "The gap in rates",
        Group.CORE,
        6,
        STATEMENT,
        measure,
        judge,
        Control(r"ERM's expected excess also stays below $\log n/n$.", {"fast": "erm"}),
        reading,
        figures={"": FIGURE},
        tables={"rare-loss": lambda evidence: with_interval(evidence.rare_loss)},
    ),
)
