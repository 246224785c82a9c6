import pytest
from click.testing import CliRunner

from tests.simulations.studies import serial
from varreg.cli import main

MAGIC = {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}


@pytest.fixture
def table(tmp_path, monkeypatch):
    def study(rng, n, power):
        return {"loss": n**-power}

    monkeypatch.chdir(tmp_path)
    return serial(study, {"n": [10, 100, 1000], "power": [0.5, 1]}, replicates=3, out="out")


def plot(*arguments):
    return CliRunner().invoke(main, ["plot", "--x", "n", "--y", "loss", *arguments])


@pytest.mark.parametrize(
    ("source", "kind"), [("out", "png"), ("t.csv", "pdf"), ("t.parquet", "svg")]
)
@pytest.mark.parametrize("by", [[], ["--by", "power"]])
def test_any_table_gives_a_plot_and_each_cell_its_own_slope(table, tmp_path, source, kind, by):
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    result = plot(source, *by, "--out", f"new/rate.{kind}")
    slow, fast = result.stdout.splitlines()
    assert slow.startswith("power = 0.5: slope -0.500")
    assert slow.endswith("1/√n only")
    assert fast.endswith("1/n only")
    assert (tmp_path / "new" / f"rate.{kind}").read_bytes().startswith(MAGIC[kind])


def test_no_row_is_left_out_silently(table):
    def study(rng, n):
        return {"loss": 1 / n if rng.random() < 0.8 else None}

    gaps = serial(study, {"n": [10, 100]}, replicates=20, out="gaps")
    assert f"({gaps.loss.isna().sum()} failed or NaN rows left out)" in plot("gaps").stdout
    gaps.to_csv("t.csv", index=False)
    refused = plot("t.csv")
    assert refused.exit_code == 2
    assert f"line {gaps.loss.isna().idxmax() + 2}" in refused.stderr


def test_a_spreadsheet_gives_the_slope_of_the_clean_table(table, tmp_path):
    (tmp_path / "t.csv").write_text("My results\n\nN;Loss\n10;0,1\n100;0,01\n1000;0,001\n")
    assert plot("t.csv").stdout.startswith("mean of loss: slope -1.000")


def test_an_unfinished_sweep_is_called_so(table, tmp_path):
    (tmp_path / "out" / "table.parquet").rename(tmp_path / "out" / "part-000001.parquet")
    result = plot("out")
    assert result.exit_code == 0
    assert "unfinished" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out", "--by", "method"], "no column 'method'"),
        (["out", "--out", "rate.docx"], ".png, .pdf, .svg"),
        (["out", "--out", "out/rate.png"], "outside"),
        (["out", "--quantile", "90"], "quantile must lie"),
        ([".", "--out", "../rate.png"], "no rows of a sweep"),
    ],
)
def test_bad_input_is_named(table, arguments, message):
    result = plot(*arguments)
    assert result.exit_code == 2
    assert message in result.stderr
