"""PGN to shuffled Arrow shards with python-chess, NumPy and pyarrow: the peer of build-dataset.

It does the work of `build-dataset --spec 12x8x8 --flip` as fast as these libraries allow. A
visitor replays each main line without building a game tree, and keeps only bitboards and labels.
Flipping, expanding and shuffling are whole-array operations. All rows stay in memory, which
spares it the spill to disk. Prints one line of JSON.
"""

import argparse
import hashlib
import io
import json
import re
import time
from array import array
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Any

import chess
import chess.pgn
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

NULL = -(2**15)
RESULTS = {"1-0": 1, "1/2-1/2": 0, "0-1": -1}
EVAL = re.compile(r"\[%eval (#?)([-+.\d]+)")
CLOCK = re.compile(r"\[%clk (\d+):(\d+):([.\d]+)")
CHUNK_ROWS, SHARD_ROWS = 5000, 1_000_000
TAGS = ("Event", "Site", "Date", "White", "Black", "Result", "FEN")

# What is kept of a position: 8 bitboards, then these.
FIELDS = ("black", "en_passant", "halfmove_clock", "ply", "move", "eval", "clock_ms")
MOVE, SCORE = (FIELDS.index(name) - len(FIELDS) for name in ("move", "eval"))  # from the end


@dataclass
class Game:
    id: int
    split: float  # uniform in [0, 1)
    tags: chess.pgn.Headers
    chess960: bool
    bitboards: "array[int]"
    fields: "array[int]"

    @property
    def rows(self) -> int:
        return len(self.fields) // len(FIELDS)


class Replay(chess.pgn.BaseVisitor[Game | None]):
    """Collects the positions of one game's main line."""

    def begin_headers(self) -> chess.pgn.Headers:
        self.tags = chess.pgn.Headers({})
        self.bitboards, self.fields = array("Q"), array("i")
        self.clocks = [NULL, NULL]  # the mover's, then the opponent's
        self.faulty = self.chess960 = False
        return self.tags

    def visit_header(self, tagname: str, tagvalue: str) -> None:
        self.tags[tagname] = tagvalue

    def begin_variation(self) -> chess.pgn.SkipType:
        return chess.pgn.SKIP

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        self.fields[MOVE] = (move.promotion or 0) << 12 | move.from_square << 6 | move.to_square
        self.clocks = [self.clocks[1], NULL]

    def visit_board(self, b: chess.Board) -> None:
        self.chess960 = b.chess960
        pieces = (b.pawns, b.knights, b.bishops, b.rooks, b.queens, b.kings)
        self.bitboards.extend((*pieces, b.occupied_co[chess.WHITE], b.castling_rights))
        target = b.ep_square if b.ep_square and b.has_legal_en_passant() else NULL
        state = (not b.turn, target, b.halfmove_clock, b.ply(), NULL, NULL, self.clocks[0])
        self.fields.extend(state)

    def visit_comment(self, comment: str) -> None:
        if self.fields and (match := EVAL.search(comment)):
            score = float(match[2])
            mate = (32000 if score > 0 else -32000) - score
            self.fields[SCORE] = round(mate if match[1] else max(-300, min(300, score)) * 100)
        if match := CLOCK.search(comment):
            seconds = int(match[1]) * 3600 + int(match[2]) * 60 + float(match[3])
            self.clocks[1] = round(seconds * 1000)

    def handle_error(self, error: Exception) -> None:
        self.faulty = True

    def result(self) -> Game | None:
        if self.faulty or len(self.fields) <= len(FIELDS) or self.tags.get("Result") not in RESULTS:
            return None
        line = self.bitboards[:8].tobytes() + self.fields[MOVE :: -len(FIELDS)].tobytes()
        who = "|".join(self.tags.get(tag, "") for tag in ("White", "Black", "Date", "Result"))
        split = digest(line) / 2**63
        identity = digest(line + who.encode())
        return Game(identity, split, self.tags, self.chess960, self.bitboards, self.fields)


def digest(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest()) >> 1


def read_games(text: bytes) -> list[Game]:
    stream = io.StringIO(text.decode(errors="replace"))
    games = []
    while stream.tell() < len(text):
        before = stream.tell()
        if game := chess.pgn.read_game(stream, Visitor=Replay):
            games.append(game)
        elif stream.tell() == before:
            break
    return games


def cut(text: bytes, pieces: int) -> list[bytes]:
    """Cuts PGN between games."""
    starts = [text.find(b"\n[Event ", len(text) * i // pieces) for i in range(1, pieces)]
    return [text[a:b] for a, b in pairwise([0, *(s for s in starts if s > 0), len(text)])]


def move_indices() -> NDArray[np.int16]:
    """Maps the visitor's move codes to indices into the sorted UCI strings."""
    moves = []
    for a, b in product(chess.SQUARES, repeat=2):
        files, ranks = abs(a % 8 - b % 8), abs(a // 8 - b // 8)
        if a != b and (files * ranks in (0, 2) or files == ranks):
            moves.append(chess.Move(a, b))
        if files <= 1 and (a // 8, b // 8) in ((6, 7), (1, 0)):
            moves += [chess.Move(a, b, piece) for piece in chess.PIECE_TYPES[1:5]]
    table = np.zeros(6 << 12, np.int16)
    for index, move in enumerate(sorted(moves, key=chess.Move.uci)):
        table[(move.promotion or 0) << 12 | move.from_square << 6 | move.to_square] = index
    return table


def rating(game: Game, tag: str) -> int:
    text = game.tags.get(tag, "")
    return int(text) if text.isdigit() else NULL


def shuffled_rows(games: list[Game]) -> tuple[NDArray[np.uint64], pa.Table]:
    """Returns the twelve planes of every position, and its other columns, in the mover's view."""
    lengths = [game.rows for game in games]
    order = np.random.default_rng(1).permutation(sum(lengths))
    owner = np.repeat(np.arange(len(games)), lengths)[order]
    boards = np.frombuffer(b"".join(g.bitboards for g in games), np.uint64).reshape(-1, 8)[order]
    fields = np.frombuffer(b"".join(g.fields for g in games), np.int32).reshape(-1, len(FIELDS))
    black, en_passant, halfmoves, ply, move, score, clock = fields[order].T
    flip = black == 1

    boards[flip] = boards[flip].byteswap()
    own = np.where(flip, ~boards[:, 6], boards[:, 6])[:, None]
    planes = np.hstack([boards[:, :6] & own, boards[:, :6] & ~own])
    castling = sum((boards[:, 7] >> rook & 1) << bit for bit, rook in enumerate((7, 0, 63, 56)))
    sign = 1 - 2 * black

    def per_game(values: list[Any]) -> NDArray[Any]:
        return np.array(values)[owner]

    def column(values: Any, dtype: type, unless_null: Any = 0) -> pa.Array:
        nulls = np.broadcast_to(unless_null == NULL, len(order))
        return pa.array(values.astype(dtype), mask=nulls if nulls.any() else None)

    result = per_game([RESULTS[g.tags["Result"]] for g in games])
    white_elo = per_game([rating(g, "WhiteElo") for g in games])
    black_elo = per_game([rating(g, "BlackElo") for g in games])
    return planes, pa.table(
        {
            "value": column(0.5 + result * sign / 2, np.float32),
            "result": column(result, np.int8),
            "eval": column(score * sign, np.int16, score),
            "eval_source": column(0 * score, np.int16, score),
            "move": column(move_indices()[move.clip(0) ^ black * (56 << 6 | 56)], np.int16, move),
            "best": pa.nulls(len(order), pa.int16()),
            "black_to_move": flip,
            "castling": column(castling, np.int8),
            "chess960": per_game([g.chess960 for g in games]),
            "en_passant": column(en_passant ^ black * 56, np.int8, en_passant),
            "halfmove_clock": column(halfmoves, np.int16),
            "ply": column(ply, np.int32),
            "number_of_moves": column(per_game(lengths) - 1, np.int32),
            "clock": column(clock / 1000, np.float32, clock),
            "white_elo": column(white_elo, np.int16, white_elo),
            "black_elo": column(black_elo, np.int16, black_elo),
            "game_id": per_game([g.id for g in games]),
            "source": np.zeros(len(order), np.int8),
        }
    )


def board_column(planes: NDArray[np.uint64], layout: str) -> pa.Array:
    if layout == "packed":
        return pa.FixedSizeListArray.from_arrays(planes.ravel(), 12)
    squares = np.unpackbits(planes.view(np.uint8), bitorder="little").view(np.int8)
    return pa.FixedShapeTensorArray.from_numpy_ndarray(squares.reshape(-1, 12, 8, 8))


def write_table(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_file(path, table.schema, options=options) as writer:
        writer.write_table(table, max_chunksize=CHUNK_ROWS)


def write_split(games: list[Game], folder: Path, layout: str) -> None:
    planes, table = shuffled_rows(games)
    for shard, start in enumerate(range(0, len(table), SHARD_ROWS)):
        boards = board_column(planes[start : start + SHARD_ROWS], layout)
        rows = table.slice(start, SHARD_ROWS).add_column(0, "board", boards)
        write_table(rows, folder / f"0000-{shard:05}.arrow")


def build(text: bytes, out: Path, layout: str, threads: int) -> list[Game]:
    if threads == 1:
        parts = [read_games(text)]
    else:
        with ProcessPoolExecutor(threads) as pool:
            parts = list(pool.map(read_games, cut(text, 4 * threads)))
    games = list({game.id: game for part in parts for game in part}.values())
    for split, low, high in (("val", 0, 0.05), ("test", 0.05, 0.1), ("train", 0.1, 1)):
        if chosen := [game for game in games if low <= game.split < high]:
            write_split(chosen, out / split, layout)
    tags = {tag.lower(): [game.tags.get(tag) for game in games] for tag in TAGS}
    table = pa.table({"game_id": [game.id for game in games], **tags})
    write_table(table, out / "games" / "0000-00000.arrow")
    return games


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pgn", type=Path, help="a plain PGN file")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--layout", choices=["dense", "packed"], default="dense")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--max-games", type=int, help="read only the first games")
    args = parser.parse_args()
    pa.set_cpu_count(args.threads)
    text = args.pgn.read_bytes()
    if args.max_games:
        text = b"\n[Event ".join(text.split(b"\n[Event ", args.max_games)[: args.max_games])

    start = time.perf_counter()
    games = build(text, args.out, args.layout, args.threads)
    seconds = time.perf_counter() - start
    rows = sum(game.rows for game in games)
    print(
        json.dumps(
            {"games": len(games), "rows": rows, "seconds": seconds, "per_second": rows / seconds}
        )
    )


if __name__ == "__main__":
    main()
