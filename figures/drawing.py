"""Draw panels from tables, and save figures for print and for the screen."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator

from figures.panels import Panel, Series
from figures.style import COLOURS, GREY, MARKERS

_LINES = {"line": "-", "dashed": "--", "dotted": ":", "points": "none", "joined": "-"}


def draw_panels(panels: Sequence[Panel], tables: Mapping[str, pd.DataFrame]) -> Figure:
    """The panels side by side, in rows of at most three, each with its legend below it."""
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=((3.6 if columns == 3 else 4.4) * columns, 4.0 * rows))
    figure.set_layout_engine("constrained", w_pad=0.1, h_pad=0.06)
    for index, panel in enumerate(panels):
        _draw_panel(figure.add_subplot(rows, columns, index + 1), panel, tables[panel.table])
    return figure


def save(figure: Figure, stem: Path) -> None:
    """Write `stem`.png and `stem`.pdf. The same figure gives the same bytes."""
    figure.savefig(f"{stem}.png", pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")  # The layout is done, and costs as much as the drawing.
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})


def _draw_panel(axes: Axes, panel: Panel, table: pd.DataFrame) -> None:
    table = _rows(table, panel.where)
    if table.empty:
        raise LookupError(f"the panel {panel.title!r} has no rows")
    groups = list(table.groupby(panel.by, sort=False)) if panel.by else []
    dots = any(series.kind in ("points", "joined") for series in panel.series)
    keys = [
        _key(panel.group_label.format(name), color=COLOURS[i], marker=MARKERS[i] if dots else None)
        for i, (name, _) in enumerate(groups)
    ]
    marked = False
    for position, series in enumerate(panel.series):
        index = position if series.colour is None else series.colour
        look = _look(series, index)
        if groups and series.colour is None and not series.reference:
            for i, (_, rows) in enumerate(groups):
                marked |= _draw_series(axes, panel, series, rows, _look(series, i), i)
            look = _look(series, 0) | {"color": "black"}
        else:
            marked |= _draw_series(axes, panel, series, table, look, index)
        if series.label and not np.isnan(_values(_rows(table, series.where), series.y)).all():
            keys.append(_key(series.label, **look))
    if marked:
        label = f"0, or below {panel.floor:g}" if panel.floor else "exactly 0"
        keys.append(_key(label, color="black", marker="v", mfc="white", ls="none"))
    if panel.shade and len(x := _rows(table, panel.shade[0])[panel.x]):
        span = axes.axvspan(x.min(), x.max(), color="#E4E4E4", lw=0, zorder=0, label=panel.shade[1])
        keys.append(span)
    _frame(axes, panel, marked)
    if keys:
        axes.legend(
            handles=keys, loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2, columnspacing=1
        )


def _frame(axes: Axes, panel: Panel, marked: bool) -> None:
    axes.set(title=panel.title, xlabel=panel.xlabel, ylabel=panel.ylabel)
    for name, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if name in panel.log:
            axes.set(**{f"{name}scale": "log"})
            if np.ptp(np.log10(axis.get_view_interval())) > 1.5:
                axis.set_major_locator(LogLocator(numticks=7))
                axis.set_minor_locator(NullLocator())
                axis.set_minor_formatter(NullFormatter())
    if marked:  # Leave the marks a strip of their own.
        low, high = axes.get_ylim()
        axes.set_ylim(low * (low / high) ** 0.08, high)
    axes.set_ylim(*panel.ylim)


def _look(series: Series, index: int) -> dict[str, Any]:
    return {
        "color": GREY if series.reference else COLOURS[index],
        "ls": _LINES[series.kind],
        "lw": 1.0 if series.reference else 1.4,
        "marker": MARKERS[index] if series.kind in ("points", "joined") else "none",
    }


def _key(label: str, **look: Any) -> Any:
    return Line2D([], [], label=label, **look)


def _rows(table: pd.DataFrame, where: str | None) -> pd.DataFrame:
    return table.query(where) if where else table


def _values(table: pd.DataFrame, expression: str) -> np.ndarray:
    values = table[expression] if expression in table else table.eval(expression)
    return np.broadcast_to(np.asarray(values, dtype=float), len(table))


def _draw_series(
    axes: Axes, panel: Panel, series: Series, table: pd.DataFrame, look: dict[str, Any], index: int
) -> bool:
    """Draw one series, and say whether any of it had to be marked on the bottom edge."""
    table = _rows(table, series.where)
    if pd.api.types.is_numeric_dtype(table[panel.x]):
        table = table.sort_values(panel.x, kind="stable")
    x, y = table[panel.x].to_numpy(), _values(table, series.y)
    off = (y <= panel.floor) & ("y" in panel.log)
    y = np.where(off, np.nan, y)
    axes.plot(x, y, **look)
    if series.interval:
        low, high = (np.where(off, np.nan, _values(table, end)) for end in series.interval)
        axes.vlines(x, low, high, color=look["color"], lw=1)
    if series.reference or not off.any():
        return False
    height = np.full(off.sum(), 0.02 + 0.012 * index)
    edge = axes.get_xaxis_transform()
    axes.plot(x[off], height, "v", color=look["color"], mfc="white", transform=edge)
    return True
