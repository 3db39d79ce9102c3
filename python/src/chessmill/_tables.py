"""The dataset's columns and the specs, from a file that is generated from the program's tables."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # such as "int16" or "list of int16"; "boards" depends on the layout
    nullable: bool = False
    null: int = 0  # what stands for null in the program
    score: bool = False  # stored as int16, and loaded as float32
    width: int = 0  # of a list; otherwise its setting gives the most items
    setting: str = ""  # the manifest's key that adds an optional column


@dataclass(frozen=True)
class Spec:
    shape: list[int]
    packed: int  # the bytes of a packed board
    # Only the input of a published model has a view and a move table of its own.
    flip: bool = False
    moves: str = ""  # with spaces between


_TABLES = json.loads(files("chessmill").joinpath("_tables.json").read_bytes())

FORMAT: int = _TABLES["format"]
SPECS = {name: Spec(**spec) for name, spec in _TABLES["specs"].items()}
MOVES: tuple[str, ...] = tuple(_TABLES["moves"].split())
"""The 1,968 moves in UCI notation, by index."""
COLUMNS = [Column(**column) for column in _TABLES["rows"]]
GAME_TYPES: dict[str, str] = _TABLES["games"]


def columns_of(manifest: Mapping[str, Any]) -> dict[Column, int]:
    """Returns a dataset's columns, each with the value of its setting, or else 1."""
    settings = {**manifest, **manifest["settings"], "": 1}
    return {c: int(settings[c.setting]) for c in COLUMNS if settings.get(c.setting)}
