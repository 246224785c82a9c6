import subprocess
import sys

import pytest


def run(folder, program):
    return subprocess.run(
        [sys.executable, "-c", program], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.parametrize("name", ["simulations.py", "figures/__init__.py"])
def test_a_file_that_hides_a_package_is_named(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).touch()
    message = run(tmp_path, "import varreg").stderr.splitlines()[-1]
    assert message.startswith("ImportError")
    assert f"{name} hides varreg's own package" in message


def test_a_folder_of_pictures_hides_nothing(tmp_path):
    (tmp_path / "figures").mkdir()
    assert run(tmp_path, "import varreg; print(varreg.rate_plot.__name__)").stdout == "rate_plot\n"


def test_the_front_door_loads_no_library(tmp_path):
    program = "import sys, varreg.cli; print({'numpy', 'pandas', 'rich'} & set(sys.modules))"
    assert run(tmp_path, program).stdout == "set()\n"
