"""The public names and the flags, against the list in testdata/promises/python.txt."""

import dataclasses
import importlib
import inspect
import os
import re

import pytest

import chessmill
from chessmill.__main__ import COMMANDS
from chessmill._encoding import Encoding

pytest.importorskip("torch")
pytest.importorskip("ray")

import chessmill.torch


def parameters(name, function):
    """A line for each, so that adding one at the end takes none away."""
    given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(given):
        if p.kind is p.VAR_KEYWORD:
            yield f"{name}(**{p.name})"
            continue
        where = "keyword" if p.kind is p.KEYWORD_ONLY else f"place {place}"
        yield f"{name}({p.name}) {where}, {'required' if p.default is p.empty else 'optional'}"


def members(name, cls):
    if "__init__" in vars(cls):
        yield from parameters(name, cls.__init__)
        for attribute in re.findall(r"self\.([a-z]\w*)(?::.*)? = ", inspect.getsource(cls)):
            yield f"{name}.{attribute}"
    for member in vars(cls):
        if not member.startswith("_"):
            yield from promises(f"{name}.{member}", getattr(cls, member))


def promises(name, value):
    yield name
    if inspect.isfunction(value) or inspect.ismethod(value):
        yield from parameters(name, value)
    elif inspect.isclass(value) and value.__module__.startswith("chessmill"):
        yield from members(name, value)


def flags(command):
    name = f"python -m chessmill {command}"
    yield name
    for action in importlib.import_module(COMMANDS[command][0], "chessmill").flags()._actions:
        values = action.choices or ["switch" if action.nargs == 0 else "value"]
        for flag in action.option_strings or [action.dest.upper()]:
            yield from (f"{name} {flag} {value}" for value in values)


def test_names_and_flags_are_as_promised(root):
    lines = {line for command in COMMANDS for line in flags(command)}
    lines.update(f"chessmill.Dataset.encoding.{f.name}" for f in dataclasses.fields(Encoding))
    for module in chessmill, chessmill.torch:
        for name in module.__all__:
            lines.update(promises(f"{module.__name__}.{name}", getattr(module, name)))

    path = root / "testdata" / "promises" / "python.txt"
    recorded = set(path.read_text().splitlines())
    if os.environ.get("CHESSMILL_RECORD"):
        recorded |= lines
        path.write_text("".join(f"{line}\n" for line in sorted(recorded)), newline="\n")
    gone, new = sorted(recorded - lines), sorted(lines - recorded)
    assert not gone, f"{path} promises what has gone or changed: {gone}"
    assert not new, f"new, and promised for good once CHESSMILL_RECORD=1 adds it to {path}: {new}"
