"""Running a study on every cell of a grid."""

from pathlib import Path

import pandas as pd

from simulations.chunks import cell_table, chunk_of, combine, tidy
from simulations.grid import Grid, cells_of, names_of
from simulations.isolation import Relay
from simulations.replicates import Experiment, Span, Study
from simulations.workers import run_spans


def sweep(
    study: Study,
    grid: Grid,
    *,
    replicates: int,
    seed: int = 0,
    out: str | Path | None = None,
    n_jobs: int = -1,
    batch_size: int | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Run `study` `replicates` times in each cell of `grid`. Rows are sorted by cell."""
    if out is not None:
        raise NotImplementedError("out")
    cells = cells_of(grid)
    names, relay, chunks = names_of(cells), Relay(), []
    spans = (Span(rank, cell, 0, replicates) for rank, cell in enumerate(cells))
    experiment = Experiment(study, seed, batch_size)
    for rows in run_spans(experiment, spans, len(cells) * replicates, n_jobs):
        chunks.append(chunk_of(rows, names))
        relay(rows.warnings)
    return tidy(combine(chunks), cell_table(cells)).to_pandas()
