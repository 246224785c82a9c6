"""`varreg plot`: a rate plot from a sweep's folder or any table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from varreg.cli.risk import decimal_option

if TYPE_CHECKING:
    from pandas import DataFrame

FORMATS = (".png", ".pdf", ".svg")


@click.command()
@click.argument("results", type=click.Path(exists=True, path_type=Path))
@click.option("--x", required=True, metavar="COLUMN", help="The sample size.")
@click.option("--y", required=True, metavar="COLUMN", help="The error that falls with it.")
@click.option("--by", multiple=True, metavar="COLUMN", help="A series for each value. Repeatable.")
@click.option("--quantile", type=float, help="Plot this quantile in place of the mean.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="rate.png",
    show_default=True,
    help="A .png, .pdf or .svg file.",
)
@decimal_option
def plot(
    results: Path,
    x: str,
    y: str,
    by: tuple[str, ...],
    quantile: float | None,
    out: Path,
    decimal: str | None,
) -> None:
    """Plot a convergence rate, and print its slope.

    RESULTS is a sweep's folder, or a CSV, TSV or Parquet table.
    """
    if out.suffix.lower() not in FORMATS:
        raise ValueError(f"--out must end in one of {', '.join(FORMATS)}, not {out.name!r}")
    if out.resolve().is_relative_to(results.resolve()) and not out.name.startswith("_"):
        raise ValueError(
            f"--out {out} must lie outside {results} or have a name that starts with _, "
            "because pandas reads the whole folder as one table"
        )
    from figures.rates import draw_curves, series_name
    from figures.style import style
    from simulations.rates import curves

    names = [x, y, *by]
    table = (
        _read_folder(results, names) if results.is_dir() else _read_file(results, names, decimal)
    )
    series = curves(table, x=x, y=y, by=by, quantile=quantile)
    figure: Any = draw_curves(series).figure
    out.parent.mkdir(parents=True, exist_ok=True)
    with style():
        figure.savefig(out)
    for curve in series:
        try:
            finding = str(curve.fit())
        except ValueError as error:
            finding = str(error)
        left_out = f" ({curve.left_out:,} failed or NaN rows left out)" if curve.left_out else ""
        click.echo(f"{series_name(curve)}: {finding}{left_out}")
    click.echo(f"Wrote {out}", err=True)


def _read_file(path: Path, names: list[str], decimal: str | None) -> "DataFrame":
    from simulations.rates import grid_columns
    from varreg.reader import open_table, read_table
    from varreg.reader.source import plain

    # A sweep's table that was saved as a file keeps its cells apart too.
    asked = {plain(name): name for name in names}
    source = open_table(path, names, decimal=decimal)
    columns = [asked.get(plain(name), name) for name in source.names]
    wanted = _wanted(columns, names) if grid_columns(columns) else []
    return read_table(source, list(dict.fromkeys(wanted + names)), numeric=names[:2])


def _read_folder(folder: Path, names: list[str]) -> "DataFrame":
    from simulations.storage.store import is_finished, read_folder, stored_columns

    columns = stored_columns(folder)
    for name in names:
        if name not in columns:
            raise ValueError(f"{folder} has no column {name!r}: its columns are {columns}")
    if not is_finished(folder):
        click.echo(f"The sweep in {folder} is unfinished: these are its rows so far.", err=True)
    return read_folder(folder, _wanted(columns, names))


def _wanted(columns: list[str], names: list[str]) -> list[str]:
    """The columns of a sweep's table, without the outputs that are not plotted."""
    from simulations.rates import grid_columns

    wanted = {*grid_columns(columns), "replicate", "error", *names}
    return [name for name in columns if name in wanted]
