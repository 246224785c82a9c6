"""Compare means over splits with published ones. An uncertified fit is evidence for nothing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from paper_checks.suite.evidence import with_verdict
from simulations.estimates import level
from simulations.verdicts import DIFFERS, INCONCLUSIVE, REPRODUCED

SAMPLES = ("train", "test")
KEYS = ["quantity", "sample", "rho"]
BARS = ("mean - 2 * se", "mean + 2 * se")  # the error bars of the paper's figures
CERTIFICATE = {"dual_gap": ("dual_gap", "max"), "certified": ("certified", "all")}


def printed_table(quantities: Sequence[str], rows: Mapping[float, Sequence[float]]) -> pd.DataFrame:
    """A table as the paper prints it: a row for each ρ, with train and test for each quantity."""
    columns = [(quantity, sample) for quantity in quantities for sample in SAMPLES]
    entries = [(*key, rho, row[i]) for i, key in enumerate(columns) for rho, row in rows.items()]
    return pd.DataFrame(entries, columns=[*KEYS, "published"])


def means(fits: pd.DataFrame, by: Sequence[str] = ("rho",)) -> pd.DataFrame:
    """The `mean` over splits and its `se`, for each column that is named "sample quantity"."""
    measured = [name for name in fits.columns if name.partition(" ")[0] in SAMPLES]
    long = fits.melt([*by, *CERTIFICATE], measured, "column")
    long[["sample", "quantity"]] = long["column"].str.split(" ", n=1, expand=True)
    groups = long.groupby(["quantity", "sample", *by], sort=False)
    moments = {"mean": ("value", "mean"), "se": ("value", "sem"), "splits": ("value", "count")}
    return groups.agg(**moments, **CERTIFICATE).reset_index()


def against_published(fits: pd.DataFrame, published: pd.DataFrame, rounding: Any) -> pd.DataFrame:
    """Judge each published mean, which is over as many splits as ours.

    If the protocol is the same, their difference has standard error √2 times ours. The tolerance
    is Student's simultaneous interval for it, plus the `rounding` of the printed digits.
    """
    cells = published.assign(rounding=rounding).merge(means(fits), on=KEYS)
    error, difference = np.sqrt(2) * cells["se"], cells["mean"] - cells["published"]
    quantile = -stdtrit(cells["splits"] - 1, level(len(cells)) / 2)
    cells = cells.assign(z=difference / error, tolerance=quantile * error + cells.pop("rounding"))
    return if_certified(
        cells, np.where(difference.abs() <= cells["tolerance"], REPRODUCED, DIFFERS)
    )


def if_certified(cells: pd.DataFrame, verdict: Any) -> pd.DataFrame:
    """Give each cell its verdict, unless it rests on a fit that missed its tolerance."""
    return with_verdict(cells, np.where(cells["certified"], verdict, INCONCLUSIVE))


def remarks(fits: pd.DataFrame, *others: str) -> str:
    """A note for the list of verdicts, which names uncertified fits first."""
    missed = (~fits["certified"]).sum()
    warning = f"{missed} of {len(fits)} rows have an UNCERTIFIED fit" if missed else ""
    return "; ".join(filter(None, [warning, *others]))


def read_certificates(fits: pd.DataFrame) -> str:
    gaps, certified = fits["dual_gap"], fits["certified"]
    if certified.all():
        return f"Every fit's objective is certified within {gaps.max():.1e} of its optimum."
    others = f" The other gaps are at most {gaps[certified].max():.1e}." if certified.any() else ""
    return (
        f"{remarks(fits)}, with a duality gap of up to {gaps.max():.1e}. A cell that rests on one "
        f"is inconclusive.{others}"
    )
