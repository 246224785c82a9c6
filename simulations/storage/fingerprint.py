"""A record of everything that a study's results depend on, as far as it can be seen from here."""

import inspect
import os
from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cached_property, partial
from hashlib import sha256
from importlib import import_module
from importlib.util import find_spec
from numbers import Number
from pathlib import PurePath
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from simulations.engine.shipping import in_library, is_library
from simulations.storage import bytecode

_ROOT = "study"
_PLAIN = (Number, np.bool_, type(None), range, slice)


def fingerprint(study: Any) -> dict[str, str]:
    """A digest for each function and value that `study` reaches, under the name it is reached by.

    What the study itself writes to, such as a cache or a counter, is left out. Only a whole
    walk can tell what that is, so there are two.
    """
    written: set[Any] = {id(os.environ)}
    _Walk(written).record(_ROOT, study)
    walk = _Walk(written)
    walk.record(_ROOT, study)
    return dict(sorted(walk.digests.items()))


def differences(stored: Mapping[str, str], given: Mapping[str, str]) -> list[str]:
    """What changed between two fingerprints, in words."""
    words = []
    for label in sorted(stored.keys() & given.keys()):
        old, new, name = stored[label], given[label], label.removeprefix(f"{_ROOT}.")
        if old != new:
            digest = old.startswith("#") or new.startswith("#")
            change = "has changed" if digest else f"was {old} and is now {new}"
            words.append(f"the study's code {change}" if label == _ROOT else f"{name} {change}")
    others = ", ".join(sorted(stored.keys() ^ given.keys()))
    return words or ([f"only one of them reads {others}"] if others else [])


class _Walk:
    def __init__(self, written: set[Any]) -> None:
        self.digests: dict[str, str] = {}
        self.written = written
        self.seen: dict[int, tuple[str, Any]] = {}  # Holding the value keeps its id unique.

    def record(self, label: str, value: Any) -> None:
        if isinstance(value, _PLAIN):
            self.digests[label] = str(value)
        elif id(value) not in self.written:
            summary = repr(self.summary(label, value)).encode()
            self.digests[label] = "#" + sha256(summary).hexdigest()[:16]

    def summary(self, label: str, value: Any) -> Any:
        """Something whose repr is the same in every process."""
        if isinstance(value, Enum):
            return value.name, self.summary(label, value.value)
        if isinstance(value, (*_PLAIN, str, PurePath, np.dtype)):
            return [isinstance(value, str), str(value)]
        if isinstance(value, bytes):
            return sha256(value).hexdigest()
        if isinstance(value, tuple):
            return [self.summary(f"{label}[{i}]", item) for i, item in enumerate(value)]
        if isinstance(value, set | frozenset):
            return sorted(repr(_Walk(self.written).summary(label, item)) for item in value)
        if id(value) in self.written:
            return None
        if id(value) not in self.seen:
            self.seen[id(value)] = label, value
            return self._contents(label, value)
        return self.seen[id(value)][0]

    def _contents(self, label: str, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            items = tuple(value.flat) if value.dtype.hasobject else value.tobytes()
            return str(value.dtype), value.shape, self.summary(label, items)
        if isinstance(value, list | Mapping):
            return self.summary(label, tuple(value if isinstance(value, list) else value.items()))
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, FunctionType) and (label == _ROOT or _is_own(value)):
            return self._function(label, value)
        for name, part in _parts(value):
            self.record(f"{label}.{name}", part)
        named = value if hasattr(value, "__name__") else type(value)
        module = getattr(named, "__module__", None)
        return (module or "").partition(".")[0] if is_library(module) else "", named.__name__

    def _function(self, label: str, function: FunctionType) -> Any:
        code = function.__code__
        places = dict(sorted(_references(function), key=lambda reference: reference[0]))
        self.written.update(places[name][0] for name in bytecode.rebound(code) & places.keys())
        self.written.update(id(places[name][1]) for name in bytecode.mutated(code) & places.keys())
        attributes = sorted(bytecode.arguments_of(code, "LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"))
        for name, (place, value) in places.items():
            if place not in self.written:
                self._reference(f"{label}.{name}", value, attributes, ())
        return bytecode.steps(code)

    def _reference(self, label: str, value: Any, attributes: list[str], path: Any) -> None:
        """Of the user's own module, only the attributes that the function names are followed."""
        if not isinstance(value, ModuleType) or is_library(value.__name__):
            self.record(label, value)
        elif value not in path:
            for name in attributes:
                if name in vars(value) and (id(vars(value)), name) not in self.written:
                    part = vars(value)[name]
                    self._reference(f"{label}.{name}", part, attributes, (*path, value))


def _is_own(function: FunctionType) -> bool:
    return not is_library(function.__globals__.get("__name__"))


def _references(function: FunctionType) -> Iterator[tuple[str, tuple[Any, Any]]]:
    """Each name that the function takes from outside, with its place and its value."""
    code, namespace = function.__code__, function.__globals__
    used = bytecode.arguments_of(code, "LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
    for name in used & namespace.keys():
        yield name, ((id(namespace), name), namespace[name])
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        if cell != type(cell)():  # An enclosing name may be unassigned as yet.
            yield name, (id(cell), cell.cell_contents)
    for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
        if parameter.default is not parameter.empty:
            yield name, ((id(function), name), parameter.default)
    for name in bytecode.arguments_of(code, "IMPORT_NAME"):
        top = name.partition(".")[0]
        spec = find_spec(top) if top and top != "__main__" else None
        if spec and spec.has_location and not in_library(top, spec.origin):
            yield name, (name, import_module(name))


def _parts(value: Any) -> list[tuple[str, Any]]:
    """The values that define an object which is neither a container nor the user's function."""
    if isinstance(value, partial):
        return [("func", value.func), ("args", value.args), *sorted(value.keywords.items())]
    if isinstance(value, MethodType):
        return [("func", value.__func__), ("self", value.__self__)]
    if isinstance(value, staticmethod | classmethod):
        return [("func", value.__func__)]
    if isinstance(value, property | cached_property):
        return [("func", value.fget if isinstance(value, property) else value.func)]
    if isinstance(value, type):
        return [] if is_library(value.__module__) else _members(value)
    if isinstance(value, SimpleNamespace):
        return sorted(vars(value).items())
    if is_dataclass(value) or not is_library(type(value).__module__):
        return [("class", type(value)), *_attributes(value)]
    return _library_parts(value)


def _members(cls: type) -> list[tuple[str, Any]]:
    members = [
        (name, member)
        for name, member in sorted(vars(cls).items())
        if not name.startswith("__") or isinstance(member, FunctionType)
    ]
    return [("bases", cls.__bases__), *members]


def _attributes(instance: Any) -> list[tuple[str, Any]]:
    state = object.__getstate__(instance)  # A dict, or a dict and the slots.
    dicts: Any = state if isinstance(state, tuple) else [state]
    return [
        (name, part)
        for attributes in dicts
        for name, part in sorted((attributes or {}).items())
        if not isinstance(getattr(type(instance), name, None), cached_property)
    ]


def _library_parts(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, pd.DataFrame | pd.Series):
        columns = tuple((name, column.to_numpy()) for name, column in pd.DataFrame(value).items())
        return [("index", value.index.to_numpy()), ("columns", columns)]
    if hasattr(type(value), "tocoo"):
        entries = value.tocoo()
        return [("entries", (entries.shape, entries.coords, entries.data))]
    if hasattr(type(value), "get_params"):
        return sorted(value.get_params(deep=False).items())
    if type(value).__module__.startswith("scipy.stats"):  # A frozen distribution.
        names = ("dist", "args", "kwds", "xk", "pk", "mean", "cov", "loc", "shape", "df", "alpha")
        found = ((name, getattr(value, name, None)) for name in names)
        return [(name, part) for name, part in found if not isinstance(part, MethodType | None)]
    if type(value).__eq__ is not object.__eq__ and " at 0x" not in repr(value):
        return [("repr", repr(value))]  # A type that compares by value shows its value.
    decorated = getattr(value, "__dict__", {})
    return [(name, decorated[name]) for name in ("__wrapped__", "pyfunc") if name in decorated]
