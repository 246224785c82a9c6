"""Our packages have everyday names, which a user's own files may take first."""

from importlib.util import find_spec
from pathlib import Path

PACKAGES = ("theory", "simulations", "figures", "paper_checks")


def refuse_shadowed_packages() -> None:
    """Raise ImportError if Python resolves the name of one of our packages to another file."""
    installed = Path(__file__).resolve().parents[1]
    for name in PACKAGES:
        spec = find_spec(name)
        if spec and spec.origin and Path(spec.origin).resolve().parent != installed / name:
            raise ImportError(
                f"{spec.origin} hides varreg's own package {name!r}: rename it, "
                "or start Python with -P or from another folder."
            )
