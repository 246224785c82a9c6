"""A table in any format, and the choice of its columns."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

LOSS_NAMES = ("loss", "losses")


def plain(name: str) -> str:
    """A column's name without what people do not mean: letter case, spacing and underscores."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def usual_decimal(separator: str) -> str:
    """Semicolons go with decimal commas, and every other separator with decimal points."""
    return "," if separator == ";" else "."


@dataclass(eq=False)
class Source:
    """An opened table.

    Attributes
    ----------
    numeric : the columns that could be the losses.
    read : gives the cells of some columns, by index. Its second argument says which of them
        should hold numbers, which it may then convert.
    place : says where a row stands, such as "line 7".
    decimal : the decimal mark, if the user gave one.
    notes : what was skipped or assumed, for the user to see.
    """

    name: str
    names: Sequence[str]
    numeric: Sequence[int]
    read: Callable[[Sequence[int], Sequence[int]], list[pa.ChunkedArray]]
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    separator: str = ""
    decimal: str | None = None
    notes: list[str] = field(default_factory=list)

    def find(self, name: str) -> int:
        matches = [i for i, own in enumerate(self.names) if own == name] or self._like([name])
        if len(matches) != 1:
            problem = "several columns named" if matches else "no column"
            raise ValueError(f"{self.name} has {problem} {name!r}. {self._choices()}")
        return matches[0]

    def loss_column(self) -> int:
        candidates = self._like(LOSS_NAMES) or self.numeric or range(len(self.names))
        if len(candidates) != 1:
            problem = "several columns that could be the losses" if self.numeric else "no numbers"
            raise ValueError(f"{self.name} has {problem}; choose with --column. {self._choices()}")
        return candidates[0]

    def _like(self, names: Sequence[str]) -> list[int]:
        return [i for i, own in enumerate(self.names) if plain(own) in map(plain, names)]

    def _choices(self) -> str:
        more = f" and {len(self.names) - 20} more" if len(self.names) > 20 else ""
        return f"Its columns are {', '.join(repr(name[:40]) for name in self.names[:20])}{more}."
