"""Read columns of a user's table: text with separators, Parquet, `.npy`, or standard input."""

import io
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from varreg.reader.binary import npy_source, parquet_source
from varreg.reader.numbers import to_numbers
from varreg.reader.source import LOSS_NAMES, Source, plain
from varreg.reader.text import text_source

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_BYTES = 2**30


@dataclass(frozen=True, eq=False)
class Losses:
    """One column. `source.place(i)` says where its i-th value stands in the file."""

    values: np.ndarray
    source: Source


def read_losses(
    path: Path, column: str | None = None, *, header: bool | None = None, decimal: str | None = None
) -> Losses:
    """Read the named column, or else the one called "loss", or else the only one with numbers."""
    source = open_table(path, LOSS_NAMES if column is None else [column], header, decimal)
    index = source.loss_column() if column is None else source.find(column)
    values = to_numbers(source, index, source.read([index], [index])[0])
    if column is None:
        source.notes.append(f"Read column {source.names[index]!r}.")
    _report(source)
    return Losses(values, source)


def read_table(
    source: Source, columns: Sequence[str], *, numeric: Sequence[str] = ()
) -> "DataFrame":
    """Read columns under the names asked for. Those in `numeric` must hold finite numbers."""
    import pandas as pd

    indices = [source.find(name) for name in columns]
    columns_read = source.read(indices, [source.find(name) for name in numeric])
    table: dict[str, Any] = {}
    for name, index, cells in zip(columns, indices, columns_read, strict=True):
        table[name] = (
            to_numbers(source, index, cells) if name in numeric else _labels(source, index, cells)
        )
    _report(source)
    return pd.DataFrame(table)


def _labels(source: Source, index: int, cells: pa.ChunkedArray) -> Any:
    """A column that names groups. Numbers in it are numbers, so that 1, 1.0 and 1,0 are one group."""
    if not pa.types.is_string(cells.type):
        return cells.to_pandas()
    labels = pc.utf8_trim_whitespace(cells).to_pandas()
    if labels.iloc[:1].str.contains(r"\d").all():
        with suppress(ValueError):
            numbers = to_numbers(source, index, cells)
            whole = ((numbers % 1 == 0) & (abs(numbers) < 2**53)).all()
            return numbers.astype(np.int64) if whole else numbers
    composed = {label: unicodedata.normalize("NFC", label) for label in labels.dropna().unique()}
    _note_twins(source, list(dict.fromkeys(composed.values())))
    return labels.map(composed)


def _note_twins(source: Source, labels: list[str]) -> None:
    """ERM and erm may be a slip, while N and n may be meant, so they stay apart and are named."""
    first: dict[str, str] = {}
    for label in labels:
        if (twin := first.setdefault(plain(label).rstrip("."), label)) != label:
            source.notes.append(f"{twin!r} and {label!r} look alike, but count as two groups.")


def open_table(
    path: Path, names: Sequence[str], header: bool | None = None, decimal: str | None = None
) -> Source:
    """Open a file by its content. A row of text with one of `names` is taken for the header."""
    name = "standard input" if str(path) == "-" else str(path)
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as file:
        data: bytes | mmap
        if Path(path).is_file() and Path(path).stat().st_size and str(path) != "-":
            data = mmap(file.fileno(), 0, access=ACCESS_READ)
        else:
            data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise ValueError(f"{name} is larger than the limit of {MAX_BYTES >> 30} GiB")
    if data[:4] == b"PAR1":
        return parquet_source(name, pa.BufferReader(pa.py_buffer(data)))
    if data[:6] == np.lib.format.MAGIC_PREFIX:
        return npy_source(name, io.BytesIO(data))
    return text_source(name, data, names, header, decimal)


def _report(source: Source) -> None:
    for note in source.notes:
        print(note, file=sys.stderr)
