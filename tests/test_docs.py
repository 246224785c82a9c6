"""Run the manual's examples, in order, in a folder that holds a copy of `examples/`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run -->\n)?```(python|sh)\n(.*?)```", re.DOTALL)


def examples(page, language):
    found = BLOCK.findall(page.read_text(encoding="utf-8"))
    return "\n".join(code for skip, kind, code in found if kind == language and not skip)


RUNNABLE = [(page, kind) for page in PAGES for kind in ("python", "sh") if examples(page, kind)]


@pytest.mark.parametrize(("page", "language"), RUNNABLE, ids=lambda value: Path(value).name)
def test_examples_run(tmp_path, page, language):
    assert "--download" not in examples(page, language), "tests never touch the network"
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    script = tmp_path / "script"
    script.write_text(examples(page, language), encoding="utf-8")
    command = [sys.executable, "-W", "error::UserWarning"] if language == "python" else ["sh", "-e"]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*command, script], cwd=tmp_path, env=os.environ | path, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
