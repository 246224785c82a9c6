"""The one style of every figure. It is applied in a context, so no global state changes."""

from contextlib import AbstractContextManager
from typing import Any

import matplotlib
from cycler import cycler

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "P", "X", "*")
GREY = "#666666"

_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "grid.color": "#E8E8E8",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
}


def style() -> AbstractContextManager[None]:
    """A context in which to draw and save a figure."""
    return matplotlib.rc_context(_SETTINGS)
