"""HIV-1 protease cleavage: octamers of amino acids, and whether the protease cleaves them.

The data are by Rögnvaldsson, You and Garwicz (2015), UCI Machine Learning Repository, data set 330,
DOI 10.24432/C5H03P.
"""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

FILES = ("746Data.txt", "1625Data.txt", "impensData.txt", "schillingData.txt")
RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
LENGTH = 8

_LINE = re.compile(rf"([{RESIDUES}]{{{LENGTH}}})\s*,\s*([+-]?1)")


@dataclass(frozen=True)
class Cleavage:
    """A row for each octamer. Its label is +1 if it is cleaved, and −1 if not."""

    octamers: NDArray[np.str_]
    features: csr_array
    labels: NDArray[np.float64]


def read_hiv(folder: Path) -> Cleavage:
    """Read the four files in `folder`."""
    rows = [row for name in FILES for row in _read_file(folder / name)]
    octamers, labels = (np.array(column) for column in zip(*rows, strict=True))
    return Cleavage(octamers, encode(octamers), labels)


def encode(octamers: NDArray[np.str_]) -> csr_array:
    """Indicators of the residue, the pair and the triple that start at each position.

    That makes 8·20 + 7·20² + 6·20³ = 50,960 columns, of which 21 are 1 in each row.
    """
    digits = np.array([[RESIDUES.index(residue) for residue in octamer] for octamer in octamers])
    columns, width = [], 0
    for size in (1, 2, 3):
        shape = (len(RESIDUES),) * size
        for start in range(LENGTH - size + 1):
            word = tuple(digits[:, start : start + size].T)
            columns.append(width + np.ravel_multi_index(word, shape))
            width += len(RESIDUES) ** size
    indices = np.column_stack(columns).astype(np.int32).ravel()
    starts = np.arange(0, indices.size + 1, len(columns), dtype=np.int32)
    return csr_array((np.ones(indices.size), indices, starts), shape=(len(octamers), width))


def _read_file(path: Path) -> list[tuple[str, float]]:
    # A byte that is not text becomes a character that no line may hold, so its line is named.
    lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    rows = []
    for number, line in enumerate(map(str.strip, lines), start=1):
        if match := _LINE.fullmatch(line):
            rows.append((match[1], float(match[2])))
        elif line:
            raise ValueError(
                f"{path}, line {number}: expected 8 of the letters {RESIDUES}, a comma "
                f"and 1 or -1, not {line[:40]!r}"
            )
    if not rows:
        raise ValueError(f"{path} is empty")
    return rows
