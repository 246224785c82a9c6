"""Text with separators. Libraries decode it and split it; no row is dropped without a word."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from varreg.reader.layout import Layout, find_layout
from varreg.reader.source import Source

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_TOTAL = re.compile(r'\W*((grand )?total|sum|average)"? *[,;|\t]', re.IGNORECASE)
_HEAD_LINES, _HEAD_BYTES = 1000, 1 << 22


def text_source(
    name: str, data: bytes, wanted: Sequence[str], header: bool | None, decimal: str | None
) -> Source:
    encoding = chardet.detect(data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    text = data.decode(encoding, errors="replace")
    if "\0" in text:
        raise ValueError(
            f"{name} is not text, Parquet or .npy. Save it as CSV, and unpack an archive"
        )
    head = list(islice(io.StringIO(text[:_HEAD_BYTES], newline=""), _HEAD_LINES))
    try:
        layout = find_layout([line.rstrip("\r\n") for line in head], wanted, header, decimal)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{name}: {error}") from None
    body = text[sum(map(len, head[: layout.start])) :]
    if layout.separator == " ":  # Columns may be aligned with several spaces.
        body = re.sub(r"^ +| +(?=[ \r]|$)", "", body, flags=re.MULTILINE)
    last = body[-10_000:].strip(f" \t\r\n{layout.separator}").rpartition("\n")[2]
    # A label that other rows have too names a group, and not a spreadsheet's summary.
    if (total := _TOTAL.match(last)) and body.count(total[1]) == 1:
        raise ValueError(
            f"{name}: its last row is labelled {total[1]!r}; delete it if it is no data"
        )
    blank_above = sum(not line.strip(f" \t\r\n{layout.separator}") for line in head[: layout.start])
    table = _Body(name, body.encode(), layout, blank_above)
    return Source(
        name,
        layout.names,
        layout.numeric,
        table.read,
        table.place,
        layout.separator,
        decimal,
        layout.notes,
    )


@dataclass(eq=False)
class _Body:
    """The lines from the first row of data on."""

    name: str
    data: bytes
    layout: Layout
    blank: int  # blank rows above the data
    rows: int = 0  # as last split, with the blank ones

    def read(self, indices: Sequence[int]) -> list[pa.ChunkedArray]:
        table = self._split(indices)
        if _empty(table[0]).any():
            whole = self._split(range(len(self.layout.names)))
            blank = _empty(whole[0])
            for column in whole.columns[1:]:
                blank &= _empty(column)
            if whole.num_columns == 1:  # pandas writes a missing value as "", and no row that way.
                blank &= pc.fill_null(pc.not_equal(whole[0], ""), True).to_numpy()
            table = table.filter(~blank)
        blank_rows = self.blank + self.rows - table.num_rows
        if blank_rows:
            self.layout.notes.append(f"Skipped {blank_rows:,} blank row{'s' * (blank_rows > 1)}.")
        return [table[str(i)] for i in indices]

    def place(self, row: int) -> str:
        return f"line {next(islice(self._filled_rows(), row, None))[0]}"

    def _split(self, indices: Sequence[int]) -> pa.Table:
        names = [str(i) for i in range(len(self.layout.names))]
        skipped: list[None] = []

        def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
            skipped.append(None)
            return "error" if row.text.replace(self.layout.separator, "").strip() else "skip"

        try:
            table = pyarrow.csv.read_csv(
                pa.BufferReader(self.data),
                pyarrow.csv.ReadOptions(column_names=names, block_size=_HEAD_BYTES),
                pyarrow.csv.ParseOptions(
                    delimiter=self.layout.separator,
                    newlines_in_values=b'"' in self.data,
                    ignore_empty_lines=False,
                    invalid_row_handler=skip_if_blank,
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    include_columns=[names[i] for i in dict.fromkeys(indices)],
                    null_values=[""],
                    strings_can_be_null=True,
                    quoted_strings_can_be_null=False,
                ),
            )
        except pa.ArrowInvalid as error:
            raise ValueError(f"{self.name}{self._ragged_row() or f': {error}'}") from None
        self.rows = table.num_rows + len(skipped)
        return table

    def _ragged_row(self) -> str:
        width = len(self.layout.names)
        for line, cells in self._filled_rows():
            if len(cells) != width:
                text = self.layout.separator.join(cells)
                return f", line {line}: {text!r:.60} has {len(cells)} cells, and the table {width}"
        return ""

    def _filled_rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its line. This is slow, and serves only to name errors."""
        lines = io.TextIOWrapper(io.BytesIO(self.data), "utf-8", newline="")
        reader, line = csv.reader(lines, delimiter=self.layout.separator), self.layout.start + 1
        try:
            for cells in reader:
                if "".join(cells).strip() or cells == [""]:
                    yield line, cells
                line = self.layout.start + reader.line_num + 1
        except csv.Error as error:
            raise ValueError(f"{self.name}, line {line}: {error}") from None


def _empty(cells: pa.ChunkedArray) -> np.ndarray:
    empty = pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells))
    return pc.fill_null(empty, True).to_numpy().copy()
