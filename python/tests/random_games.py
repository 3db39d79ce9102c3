"""Seeded games, written by python-chess, that are rich in the rare rules."""

import random

import chess
import chess.engine
import chess.pgn

STARTS = [
    # Castling on both wings, then pawns about to promote, with Black to move late in a game.
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",
    "n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b - - 7 41",
    # En passant that a pin along the rank forbids, and one that takes the checking pawn.
    "8/8/8/KPp4r/8/8/6k1/8 w - c6 0 2",
    "8/8/8/2k5/3Pp3/8/8/4K3 b - d3 0 1",
    # Chess960: inner rooks hold the rights; castling would uncover an attack on the king.
    "rr2k1rr/pppppppp/8/8/8/8/PPPPPPPP/RR2K1RR w GBgb - 0 1",
    "rr2k1rr/pppppppp/8/8/8/8/PPPPPPPP/RR2K1RR b HBga - 0 1",
    "4k3/8/8/8/8/8/8/qRK4R w HB - 0 1",
]


def choose(board, chance):
    moves = list(board.legal_moves)
    rare = [m for m in moves if board.is_castling(m) or board.is_en_passant(m) or m.promotion]
    pawns = [m for m in moves if board.piece_type_at(m.from_square) == chess.PAWN]
    if rare and chance.random() < 0.5:
        return chance.choice(rare)
    return chance.choice(pawns if pawns and chance.random() < 0.3 else moves)


def score(chance):
    sign = chance.choice([-1, 1])
    if chance.random() < 0.1:
        return chess.engine.Mate(sign * chance.randint(1, 30))
    return chess.engine.Cp(sign * chance.randrange(chance.choice([100, 2000, 40000])))


def start(number, chance):
    if number < len(STARTS):
        castling = STARTS[number].split()[2]
        return chess.Board(STARTS[number], chess960=bool(set(castling) - set("KQkq-")))
    if number % 4 == 0:
        return chess.Board.from_chess960_pos(chance.randrange(960))
    return chess.Board()


def game(number, chance):
    board = start(number, chance)
    node = root = chess.pgn.Game.from_board(board)
    evals, clocks = chance.random() < 0.6, chance.random() < 0.6
    for _ in range(chance.randint(1, 110)):
        if board.is_game_over():
            break
        move = choose(board, chance)
        board.push(move)
        node = node.add_variation(move)
        if evals and chance.random() < 0.9:
            node.set_eval(chess.engine.PovScore(score(chance), chess.WHITE))
        if clocks and chance.random() < 0.9:
            node.set_clock(chance.randrange(72000) / 10)
    root.headers.update(
        Event=f"Event {number}",
        White=f"Player {chance.choice('ABC')}",
        Black=f"Player {chance.choice('XYÉ')}",
        Date=f"2020.01.{number % 28 + 1:02}",
        Result=chance.choice(["1-0", "0-1", "1/2-1/2"] * 2 + ["*"]),
    )
    for tag in ("WhiteElo", "BlackElo"):
        root.headers[tag] = chance.choice(["?", *(str(chance.randint(800, 2800)),) * 3])
    return root


def collection(seed, count):
    """Returns PGN, which ends with a duplicate, a game replayed by others, and an empty one."""
    chance = random.Random(seed)
    games = [game(number, chance) for number in range(count)]
    for special in games[: len(STARTS)]:
        special.headers["Result"] = "1-0"
    texts = [*map(str, games), str(games[0])]
    games[1].headers["White"] = "Player D"
    texts += [str(games[1]), str(chess.pgn.Game({"Event": "No moves", "Result": "1-0"}))]
    return "\n\n".join(texts) + "\n"
