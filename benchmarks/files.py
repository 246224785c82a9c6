"""Reading a column of losses and solving, beside pandas and NumPy's sort."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import varreg
from benchmarks.harness import Comparison, seconds
from benchmarks.solver import by_sorting
from varreg.reader import read_losses


def beside_pandas(case: str, path: Path, read: Any, **options: Any) -> Comparison:
    def ours() -> float:
        with contextlib.redirect_stderr(io.StringIO()):
            return varreg.robust_risk(read_losses(path).values, 1e6)

    def peer() -> float:
        return by_sorting(read(path, **options)["loss"].to_numpy(), 1e6)

    np.testing.assert_allclose(ours(), peer(), rtol=1e-9)
    times = (seconds(call, repeats=2, warm_up=False) for call in (ours, peer))
    return Comparison(case, "pandas and sort", *times, target=2)


def comparisons() -> Iterator[Comparison]:
    losses = np.random.default_rng(0).exponential(size=10**7)
    table = pa.table({"id": np.arange(len(losses)), "loss": losses})
    with TemporaryDirectory() as folder:
        path = Path(folder, "losses")
        for rows, name in [(10**7, "10⁷"), (10**6, "10⁶")]:
            pyarrow.csv.write_csv(table[:rows], path)
            yield beside_pandas(f"CSV, {name} rows", path, pd.read_csv)
        clean = path.read_text()
        path.write_text(clean.replace(",", ";").replace(".", ","))
        yield beside_pandas("Decimal commas, 10⁶ rows", path, pd.read_csv, sep=";", decimal=",")
        path.write_text(clean.replace(",", "  "))
        yield beside_pandas("Aligned with spaces, 10⁶ rows", path, pd.read_csv, sep=r"\s+")
        path.write_text(clean.replace("5\n", "5\n\n"))
        yield beside_pandas("Blank rows, 10⁶ rows", path, pd.read_csv)
        table.to_pandas().to_parquet(path)
        yield beside_pandas("Parquet, 10⁷ rows", path, pd.read_parquet)
