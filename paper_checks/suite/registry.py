"""Find the claims: every module of `paper_checks` that has a `CLAIMS`."""

import pkgutil
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache
from importlib import import_module

import paper_checks
from paper_checks.suite.claim import Claim, Group


@cache
def all_claims() -> tuple[Claim, ...]:
    """Every claim, in the order of the report."""
    names = (found.name for found in pkgutil.iter_modules(paper_checks.__path__))
    modules = (import_module(f"paper_checks.{name}") for name in names)
    claims = [claim for module in modules for claim in getattr(module, "CLAIMS", ())]
    return tuple(sorted(claims, key=lambda claim: (list(Group).index(claim.group), claim.place)))


def select(names: str | Iterable[str] | None) -> list[Claim]:
    """The claims with these ids, or whose ids start with these words. No name selects all."""
    if not isinstance(names, Iterable | None):
        raise TypeError(f"claims must be an id or a list of ids, not {names!r}")
    wanted = [names] if isinstance(names, str) else [] if names is None else list(names)
    ids = [claim.id for claim in all_claims()]
    chosen = set() if wanted else set(ids)
    for name in wanted:
        word = str(name).lower().replace("_", "-").rstrip("-")
        matches = {id for id in ids if id == word or id.startswith((f"{word}-", f"{word}."))}
        if not matches:
            hint = "".join(f" Did you mean {id!r}?" for id in get_close_matches(word, ids, 1))
            raise ValueError(f"there is no claim {name!r}.{hint} `varreg list` names them all.")
        chosen |= matches
    return [claim for claim in all_claims() if claim.id in chosen]
