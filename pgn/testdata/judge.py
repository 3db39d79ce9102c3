"""Print what python-chess reads in PGN files, in the form of the reader's cases."""

import io
import json
import re
import sys
from pathlib import Path

import chess.pgn


class MainLine(chess.pgn.GameBuilder):
    """A bad move in a variation would derail python-chess's main line."""

    def begin_variation(self) -> chess.pgn.SkipType:
        return chess.pgn.SKIP

    def end_variation(self) -> None:
        pass


def read(path: Path) -> dict[str, object]:
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        text = path.read_text("cp1252")
    # python-chess needs a line for each tag, and movetext between two headers.
    text = re.sub(r'"\] +(?=\S)', '"]\n', text)
    text = text.replace('"]\n\n[Event ', '"]\n\n*\n\n[Event ')
    stream = io.StringIO(text)
    games, rejected = [], 0
    while (game := chess.pgn.read_game(stream, Visitor=MainLine)) is not None:
        nodes = list(game.mainline())
        if game.board().uci_variant != "chess" or not all(node.move for node in nodes):
            rejected += 1
            continue
        games.append(
            {
                "white": game.headers["White"],
                "result": game.headers["Result"],
                "start_fen": game.headers.get("FEN", ""),
                "moves": [node.move.uci() for node in nodes],
                "clocks": [node.clock() for node in nodes],
            }
        )
    return {"games": games, "rejected": rejected}


for argument in sys.argv[1:]:
    print(json.dumps(read(Path(argument))))
