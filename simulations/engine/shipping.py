"""Packing a study for workers, with the user's own modules inside.

Workers then need no shared disk, and a warm worker never runs an older copy of an edited module.
"""

import marshal
import sys
import sysconfig
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.machinery import EXTENSION_SUFFIXES
from io import BytesIO
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

_INSTALLED = Path(__file__).parents[2]
_CACHED_FUNCTION = type(cache(len))


def is_library(module: str | None) -> bool:
    """Whether the loaded module of this name is installed software and not the user's own."""
    top = (module or "__main__").partition(".")[0]
    if top == "__main__":
        return False
    return top in sys.builtin_module_names or in_library(top, _location(sys.modules.get(top)))


@cache
def in_library(top: str, location: str | None) -> bool:
    """Whether the top-level module `top`, found at `location`, is installed software."""
    if location is None:
        return False
    path = Path(location)
    return (
        not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        or path.is_relative_to(sysconfig.get_path("stdlib"))
        or (path.parent == _INSTALLED / top and path.with_name("py.typed").exists())
    )


def pack(value: Any) -> bytes:
    try:
        return _dump(value, _own_modules())
    except Exception:
        # A module that holds a lock or an open file cannot travel, but workers can import it.
        return _dump(value, [])


def _location(module: Any) -> str | None:
    attributes = getattr(module, "__dict__", {})
    return attributes.get("__file__") or next(iter(attributes.get("__path__", ())), None)


def _own_modules() -> list[ModuleType]:
    modules = dict(sys.modules)
    own = {name for name in modules if "." not in name and not is_library(name)}
    compiled = {
        top
        for name, module in modules.items()
        if (top := name.partition(".")[0]) in own
        and (_location(module) or "").endswith(tuple(EXTENSION_SUFFIXES))
    }
    return [
        modules[name]
        for name in own - compiled - cloudpickle.list_registry_pickle_by_value()
        if _location(modules[name]) and modules[name].__name__ == name
    ]


def _dump(value: Any, by_value: list[ModuleType]) -> bytes:
    for module in by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(buffer := BytesIO()).dump(value)
        return buffer.getvalue()
    finally:
        for module in by_value:
            cloudpickle.unregister_pickle_by_value(module)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        # cloudpickle would send only the name of a function under functools.cache.
        if type(obj) is _CACHED_FUNCTION and not is_library(obj.__module__):
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        if type(obj) is CodeType:  # It would also drop the file's name, which warnings show.
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)
