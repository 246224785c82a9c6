"""Check the paper's claims, in parallel, and write the report."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd
from rich.console import Console

from paper_checks.suite.claim import Run
from paper_checks.suite.outcome import Outcome
from paper_checks.suite.registry import select
from paper_checks.suite.report import write_report
from paper_checks.suite.schedule import outcomes
from simulations.engine.plan import whole_number


@dataclass(frozen=True)
class Verification:
    """The outcome of each claim, by its id."""

    claims: Mapping[str, Outcome]

    @property
    def passed(self) -> bool:
        """Whether every verdict is as expected, and every control was rejected."""
        return not any(outcome.problems for outcome in self.claims.values())

    @property
    def table(self) -> pd.DataFrame:
        """A row for each claim."""
        names = ["id", "verdict", "expected", "control", "note"]
        return pd.DataFrame({n: [getattr(o, n) for o in self.claims.values()] for n in names})

    def __repr__(self) -> str:
        return self.table.to_string(index=False)


def verify(
    claims: str | Iterable[str] | None = None,
    *,
    out: str | PathLike[str] | None = None,
    seed: int = 0,
    n_jobs: int = -1,
    full: bool = False,
    data: str | PathLike[str] | None = None,
    download: bool = False,
    progress: bool = True,
) -> Verification:
    """Check claims of the paper.

    Parameters
    ----------
    claims : ids, or their leading words. The default is all.
    out : a folder for `report.html`, `results.json`, `tables/` and `figures/`.
    seed : the same seed gives the same tables, for any `n_jobs`.
    full : spend ten times the replicates.
    data : a folder with the experiments' data, in `hiv1/` and `rcv1/`.
    download : fetch the experiments' data from their sources.
    """
    chosen = select(claims)
    seed = whole_number("seed", seed, least=0)
    if not isinstance(n_jobs, int) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}")
    source = None if data is None else Path(data).expanduser().absolute()
    if source and not source.is_dir():
        raise ValueError(f"data must be a folder with hiv1/ or rcv1/ in it, not {str(data)!r}")
    folder = None if out is None else Path(out).expanduser().absolute()
    if folder:
        for name in ("tables", "figures"):
            (folder / name).mkdir(parents=True, exist_ok=True)
    run = Run(seed, n_jobs, full, source, download, folder and folder / "_work", progress)

    found: dict[str, Outcome] = {}
    console = Console(stderr=True, quiet=not progress, highlight=False, markup=False)
    for outcome in outcomes(chosen, run, folder):
        found[outcome.id] = outcome
        console.print(f"[{len(found):2}/{len(chosen)}] {outcome.id}: {outcome.verdict}")
    if folder:
        write_report([(claim, found[claim.id]) for claim in chosen], run, folder)
    return Verification({claim.id: found[claim.id] for claim in chosen})
