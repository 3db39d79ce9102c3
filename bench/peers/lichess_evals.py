"""Reads Lichess's evaluations as a notebook would, with json and python-chess."""

import json
import sys
import time
from pathlib import Path

import chess


def main(path: str, most: int) -> None:
    began, count = time.process_time(), 0
    with Path(path).open(encoding="utf-8") as lines:
        for count, line in enumerate(lines, 1):
            record = json.loads(line)
            first = max(record["evals"], key=lambda search: search["depth"])["pvs"][0]
            board = chess.Board(record["fen"])
            board.parse_uci(first["line"].split(" ", 1)[0])
            if count == most:
                break
    print(json.dumps({"per_second": count / (time.process_time() - began)}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
