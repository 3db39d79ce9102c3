"""What a dataset should hold according to python-chess, and what it holds according to pyarrow.

Nothing here uses the chessmill package or shares code with the Go program.
"""

import functools
import io
import json
import math
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass

import chess
import chess.pgn
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from chess.engine import Cp, Mate, PovScore

SPLITS = ("train", "val", "test")
SHAPES = {"12x8x8": (12, 8, 8), "6x8x8": (6, 8, 8), "768": (768,), "384": (384,)}
UNPLAYED = {"abandoned", "unterminated", "rules infraction", "illegal move", "stalled connection"}
RESULTS = {"1-0": 1, "1/2-1/2": 0, "0-1": -1}

# Scores that python-chess does not read: a pattern, whether for White, and mate units a move.
SCORE = r"([-+]?)(M?)(\d+\.?\d*)"
ENGINE_COMMENTS = [
    (re.compile(rf"^\s*{SCORE}/\d+"), False, 2),  # cutechess
    (re.compile(rf"^\s*\([^)]*\)\s*{SCORE}/\d+"), False, 1),  # Arena
    (re.compile(rf"\bwv={SCORE}"), True, 2),  # TCEC
]

TYPES = {
    pa.float32(): "value clock",
    pa.int8(): "result castling en_passant source",
    pa.int16(): "eval eval_source move best halfmove_clock white_elo black_elo",
    pa.int32(): "ply number_of_moves count",
    pa.int64(): "game_id",
    pa.bool_(): "black_to_move chess960",
    pa.string(): "fen",
}


def all_moves():
    """Lets python-chess move a lone queen, knight and pawn from every square."""
    moves = set()
    for square in chess.SQUARES:
        for symbol in "QN":
            board = chess.BaseBoard.empty()
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
            moves |= {chess.Move(square, target).uci() for target in board.attacks(square)}
    for file in range(8):
        for last_rank in ("8", "nnnnnnnn"):
            board = chess.Board(f"{last_rank}/8/8/8/8/8/8/8 w")
            board.set_piece_at(chess.square(file, 6), chess.Piece.from_symbol("P"))
            moves |= {m.uci() for b in (board, board.mirror()) for m in b.pseudo_legal_moves}
    return sorted(moves)


MOVES = all_moves()
MOVE_INDEX = {move: index for index, move in enumerate(MOVES)}


@dataclass
class Game:
    tags: dict
    line: int
    boards: list  # one more than there are moves, like evals and clocks
    moves: list
    evals: list  # for White
    clocks: list  # of the side to move

    @property
    def result(self):
        return RESULTS.get(self.tags["Result"])

    @property
    def played_result(self):
        """The result as a label: none if the game was not decided by play."""
        return None if self.tags.get("Termination", "").lower() in UNPLAYED else self.result

    @property
    def date(self):
        known = [self.tags.get(tag, "?") for tag in ("Date", "UTCDate")]
        return next((date for date in known if not date.startswith("?")), None)

    @property
    def identity(self):
        players = self.tags.get("White"), self.tags.get("Black")
        return self.boards[0].fen(), tuple(self.moves), players, self.date, self.result

    def elo(self, tag):
        text = self.tags.get(tag, "")
        return int(text) or None if text.isdigit() else None


def engine_score(comment, mover):
    for pattern, for_white, units in ENGINE_COMMENTS:
        if match := pattern.search(comment):
            sign, number = -1 if match[1] == "-" else 1, float(match[3])
            # Arena writes +M0 on giving mate, and -M0 on the move before suffering it.
            # The others count half-moves from before the move, and one of them is now played.
            moves = math.ceil(number / units) - (
                units == 2 and (sign > 0) == (mover or not for_white)
            )
            mate = Mate(sign * moves or min(sign, 0))
            score = mate if match[2] else Cp(sign * round(number * 100))
            return PovScore(score, chess.WHITE if for_white else mover)
    return None


def white_score(node, mover):
    if not (found := node.eval() or engine_score(node.comment, mover)):
        return None
    score = found.white()
    if score.mate() == 0:  # the position is checkmate
        return 32000 if mover == chess.WHITE else -32000
    return score.score(mate_score=32000) if score.is_mate() else np.clip(score.cp, -30000, 30000)


def replay(parsed, line):
    board = parsed.board()
    game = Game(dict(parsed.headers), line, [board.copy()], [], [None], [None, None])
    for node in parsed.mainline():
        game.moves.append(board.uci(node.move))
        game.evals.append(white_score(node, board.turn))
        game.clocks.append(node.clock())
        board.push(node.move)
        game.boards.append(board.copy(stack=False))
    return game


@functools.cache
def read_games(path):
    """Returns the games that give rows, and how many there are in all."""
    text = path.read_text(encoding="utf-8")
    stream, kept, count = io.StringIO(text), {}, 0
    while (start := stream.tell(), parsed := chess.pgn.read_game(stream))[1]:
        assert not parsed.errors
        game, count = replay(parsed, 1 + text.count("\n", 0, text.index("[", start))), count + 1
        labelled = game.played_result is not None or any(score is not None for score in game.evals)
        if game.moves and labelled:
            kept.setdefault(game.identity, game)
    return list(kept.values()), count


def tensor(board, spec):
    planes = np.zeros((12 if spec in ("12x8x8", "768") else 6, 8, 8), np.int8)
    for square, piece in board.piece_map().items():
        place = chess.square_rank(square), chess.square_file(square)
        if len(planes) == 12:
            planes[piece.piece_type - 1 + 6 * (piece.color == chess.BLACK)][place] = 1
        else:
            planes[piece.piece_type - 1][place] = 1 if piece.color == chess.WHITE else -1
    return planes.reshape(SHAPES[spec])


def stored(name, boards, manifest):
    """The columns in which a layout and file format keep some boards."""
    parquet = manifest["settings"]["file_format"] == "parquet"
    if manifest["layout"] == "packed":
        sides = [(kind, colour) for colour in chess.COLORS for kind in chess.PIECE_TYPES]
        words = [board.pieces_mask(*side) for board in boards for side in sides]
        return {name: np.array(words, "<u8").tobytes() if parquet else words}
    flat = np.ravel([tensor(board, manifest["spec"]) for board in boards])
    if manifest["layout"] == "dense":
        return {name: flat.tobytes()}
    return {f"{name}_index": flat.nonzero()[0].tolist(), f"{name}_value": flat[flat != 0].tolist()}


def view(game, index, flip, back=0):
    """The board of a row, or an earlier one, as the row sees it."""
    board = game.boards[max(index - back, 0)]
    return board.mirror() if flip and game.boards[index].turn == chess.BLACK else board


def expected_row(game, index, game_id, manifest):
    real, seen = game.boards[index], view(game, index, manifest["flip"])
    sign = -1 if manifest["flip"] and real.turn == chess.BLACK else 1
    move = game.moves[index] if index < len(game.moves) else None
    if move and sign < 0:
        move = re.sub(r"\d", lambda rank: str(9 - int(rank[0])), move)
    wings = (seen.has_kingside_castling_rights, seen.has_queenside_castling_rights)
    rights = [wing(colour) for colour in chess.COLORS for wing in wings]
    score, clock = game.evals[index], game.clocks[index]
    row = {
        **stored("board", [seen], manifest),
        "value": None if game.played_result is None else 0.5 + sign * game.played_result / 2,
        "result": game.played_result,
        "eval": None if score is None else sign * score,
        "eval_source": None if score is None else 0,
        "move": MOVE_INDEX[move] if move else None,
        "best": None,
        "black_to_move": real.turn == chess.BLACK,
        "castling": sum(right << bit for bit, right in enumerate(rights)),
        "chess960": real.chess960,
        "en_passant": seen.ep_square if seen.has_legal_en_passant() else None,
        "halfmove_clock": real.halfmove_clock,
        "ply": real.ply(),
        "number_of_moves": len(game.moves),
        "clock": None if clock is None else float(np.float32(clock)),
        "white_elo": game.elo("WhiteElo"),
        "black_elo": game.elo("BlackElo"),
        "game_id": game_id,
        "source": 0,
    }
    if depth := manifest["history"]:
        earlier = [view(game, index, manifest["flip"], back + 1) for back in range(depth)]
        row |= stored("history", earlier, manifest)
    if manifest["settings"]["fen"]:
        row["fen"] = fen(real)
    return row


def fen(board):
    return board.fen(shredder=board.chess960)


def merge(splits):
    """Applies --dedupe."""
    seen, merged = set(), {}
    for split in SPLITS:
        groups = defaultdict(list)
        for row in sorted(splits[split], key=lambda row: (row["game_id"], row["ply"])):
            board = [value for name, value in row.items() if name.startswith("board")]
            groups[repr((board, row["black_to_move"], row["castling"], row["en_passant"]))].append(
                row
            )
        merged[split] = [merged_row(rows) for key, rows in groups.items() if key not in seen]
        seen |= groups.keys()
    return merged


def merged_row(rows):
    values, scores = ([r[name] for r in rows if r[name] is not None] for name in ("value", "eval"))
    return rows[0] | {
        "value": float(np.float32(statistics.mean(values))) if values else None,
        "eval": statistics.median_low(scores) if scores else None,
        "eval_source": 0 if scores else None,
        "count": len(rows),
    }


def read_manifest(dataset):
    return json.loads((dataset / "manifest.json").read_text())


def read_table(path):
    table = pq.read_table(path) if path.suffix == ".parquet" else pa.ipc.open_file(path).read_all()
    table.validate(full=True)
    return table


def read_split(dataset, split):
    """Returns rows as plain Python values, with a tensor as its bytes."""
    rows = []
    for table in map(read_table, sorted(dataset.glob(f"{split}/*"))):
        columns = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if isinstance(column.type, pa.FixedShapeTensorType) and len(column):
                columns[name] = [t.tobytes() for t in column.combine_chunks().to_numpy_ndarray()]
            else:
                columns[name] = column.to_pylist()
        rows += [
            dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)
        ]
    return rows


def games_by_id(dataset, *pgns):
    """Pairs each entry of the games table with python-chess's game at that file and line."""
    games = {(pgn.name, game.line): game for pgn in pgns for game in read_games(pgn)[0]}
    entries = read_split(dataset, "games")
    return {e["game_id"]: (e, games[e["file"].rpartition("/")[2], e["line"]]) for e in entries}
