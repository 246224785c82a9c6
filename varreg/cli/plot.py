"""`varreg plot`: a rate plot from a sweep's folder or any table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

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
def plot(
    results: Path, x: str, y: str, by: tuple[str, ...], quantile: float | None, out: Path
) -> None:
    """Plot a convergence rate, and print its slope.

    RESULTS is a sweep's folder, or a CSV, TSV or Parquet table.
    """
    if out.suffix.lower() not in FORMATS:
        raise ValueError(f"--out must end in one of {', '.join(FORMATS)}, not {out.name!r}")
    if results.is_dir() and out.resolve().is_relative_to(results.resolve()):
        raise ValueError(f"--out must lie outside {results}, which pandas reads as one table")
    from figures.rates import draw_curves, series_name
    from figures.style import style
    from simulations.rates import curves

    series = curves(_read(results, x, y, by), x=x, y=y, by=by, quantile=quantile)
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


def _read(results: Path, x: str, y: str, by: tuple[str, ...]) -> "DataFrame":
    if not results.is_dir():
        from varreg.reader import read_table

        return read_table(results, list(dict.fromkeys([x, y, *by])), numeric=[x, y])
    from simulations.rates import grid_columns
    from simulations.storage.store import is_finished, read_folder, stored_columns

    columns = stored_columns(results)
    for name in (x, y, *by):
        if name not in columns:
            raise ValueError(f"{results} has no column {name!r}: its columns are {columns}")
    if not is_finished(results):
        click.echo(f"The sweep in {results} is unfinished: these are its rows so far.", err=True)
    wanted = {*grid_columns(columns), "replicate", "error", x, y, *by}
    return read_folder(results, [name for name in columns if name in wanted])
