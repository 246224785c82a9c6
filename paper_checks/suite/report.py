"""Write `results.json` and the self-contained `report.html`."""

import base64
import json
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version
from numbers import Integral, Real
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup, escape

from paper_checks.suite.claim import Claim, Run
from paper_checks.suite.outcome import Outcome, file_stem
from simulations.verdicts import FALSE_ALARM

FORMAT = 1
_LIBRARIES = ("varreg", "numpy", "scipy", "numba", "pandas", "joblib", "matplotlib")
_MATHEMATICS = re.compile(r"\$\$(.+?)\$\$|\$(.+?)\$", re.DOTALL)


def write_report(results: Sequence[tuple[Claim, Outcome]], run: Run, out: Path) -> None:
    versions = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    summary = {
        "format": FORMAT,
        "seed": run.seed,
        "full": run.full,
        "versions": versions,
        "claims": [_record(claim, outcome) for claim, outcome in results],
    }
    (out / "results.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")

    def image(claim: Claim, suffix: str) -> str:
        png = (out / "figures" / f"{file_stem(claim.id, suffix)}.png").read_bytes()
        return f"data:image/png;base64,{base64.b64encode(png).decode()}"

    loader = PackageLoader("paper_checks.suite", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    environment.filters.update(typeset=typeset, entry=entry)
    groups: dict[str, list[tuple[Claim, Outcome]]] = {}
    for claim, outcome in results:
        groups.setdefault(claim.group.value, []).append((claim, outcome))
    page = environment.get_template("report.html.jinja").render(
        groups=groups,
        outcomes=[outcome for _, outcome in results],
        run=run,
        versions=versions,
        false_alarm=FALSE_ALARM,
        image=image,
        file_stem=file_stem,
    )
    (out / "report.html").write_text(page, encoding="utf-8")


def typeset(text: str) -> Markup:
    """Escape the text, and turn the LaTeX between $ or $$ into MathML."""
    parts = _MATHEMATICS.split(text)
    page = escape(parts[0])
    for block, inline, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        # MathML leaves no space around a function's name, and draws too short a bar.
        latex = re.sub(r"\\log(?!_)", r"\\,\\log\\,", block or inline).replace(
            r"\bar", r"\overline"
        )
        page += Markup(convert(latex, display="block" if block else "inline")) + after
    return page


def entry(value: Any) -> str:
    """One entry of a table, to four digits. The CSV has them all."""
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{value:,}"
    return f"{value:.4g}" if isinstance(value, Real) else str(value)


def _record(claim: Claim, outcome: Outcome) -> dict[str, Any]:
    return {
        "id": claim.id,
        "title": claim.title,
        "group": claim.group.value,
        "verdict": outcome.verdict,
        "expected": outcome.expected,
        "control": outcome.control,
        "cells": outcome.counts,
        "note": outcome.note,
        "problems": outcome.problems,
    }
