"""What a function does, reads and writes, taken from the code that runs and not from its file."""

import dis
from bisect import bisect_left
from collections.abc import Iterator
from types import CodeType
from typing import Any

_LAYOUT = {"NOP", "EXTENDED_ARG", "PUSH_NULL"}  # These vary with where the code was written.
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_FAST")
_MUTATORS = {"add", "append", "clear", "extend", "fill", "insert", "pop", "setdefault", "update"}


def steps(code: CodeType) -> list[Any]:
    """The instructions, without comments, docstrings, line numbers or file names."""
    kept = [step for step in dis.get_instructions(code) if step.opname not in _LAYOUT]
    offsets = [step.offset for step in kept]

    def argument(step: dis.Instruction) -> Any:
        if isinstance(step.argval, CodeType):
            return steps(step.argval)
        if step.opcode in dis.hasjrel:
            return bisect_left(offsets, step.argval)
        if step.opname == "KW_NAMES":  # Python 3.11 does not look this constant up.
            return code.co_consts[step.arg or 0]
        return sorted(map(repr, step.argval)) if isinstance(step.argval, frozenset) else step.argval

    handlers = [
        [bisect_left(offsets, offset) for offset in entry[:3]]
        for entry in dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    ]
    body = [(step.opname.replace("LOAD_METHOD", "LOAD_ATTR"), argument(step)) for step in kept]
    return [code.co_varnames[: code.co_argcount], body, handlers]


def arguments_of(code: CodeType, *opnames: str) -> set[str]:
    """The names that these instructions use, in nested functions too."""
    return {step.argval for step in _instructions(code) if step.opname in opnames}


def rebound(code: CodeType) -> set[str]:
    """The global and enclosing names that the code assigns to."""
    enclosing = arguments_of(code, "STORE_DEREF") & set(code.co_freevars)
    return enclosing | arguments_of(code, "STORE_GLOBAL")


def mutated(code: CodeType) -> set[str]:
    """The names x in `x[k] = v`, `x.append(v)` and the like."""
    writes = {
        _start(step)
        for step in _instructions(code)
        if step.opname in ("STORE_SUBSCR", "STORE_SLICE")
        or (step.opname in ("LOAD_METHOD", "LOAD_ATTR") and step.argval in _MUTATORS)
    }
    loads = (step for step in _instructions(code) if step.opname in _LOADS)
    return {step.argval for step in loads if _start(step) in writes - {None}}


def _start(step: dis.Instruction) -> tuple[int | None, int] | None:
    where = step.positions
    return None if where is None or where.col_offset is None else (where.lineno, where.col_offset)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    for step in dis.get_instructions(code):
        yield step
        if isinstance(step.argval, CodeType):
            yield from _instructions(step.argval)
