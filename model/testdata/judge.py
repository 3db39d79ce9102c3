"""Scores games with a checkpoint in PyTorch and with its export in ONNX Runtime.

Takes the stem of each pair of files. Reads games, a line of UCI moves each, and prints for each
stem a line of JSON with White's score and outputs. The inputs are made by python-chess alone.
"""

import json
import sys

import chess
import numpy as np
import onnxruntime
import torch
from safetensors import safe_open

ACTIVATIONS = {
    "leaky_relu": torch.nn.functional.leaky_relu,
    "relu": torch.relu,
    "clipped_relu": lambda x: x.clamp(0, 1),
    "screlu": lambda x: x.clamp(0, 1) ** 2,
    "tanh": torch.tanh,
}
TABLES = {"none": [], "mirror": [0] * 32, "4": [0, 0, 1, 1, 2, 2, 2, 2] + [3] * 24}


def play(line):
    game = [chess.Board()]
    for move in line.split():
        game.append(game[-1].copy(stack=False))
        game[-1].push_uci(move)
    return game


def planes(board, spec):
    both = np.zeros((2, 6, 64), np.float32)
    for square, piece in board.piece_map().items():
        both[int(not piece.color), piece.piece_type - 1, square] = 1
    return (both[0] - both[1] if spec in ("6x8x8", "384") else both).ravel()


def inputs(game, meta):
    black = game[-1].turn == chess.BLACK
    count = 1 + meta["history"] * ("history" in meta["features"])
    boards = [game[max(len(game) - 1 - back, 0)] for back in range(count)]
    boards = [board.mirror() if black and meta["flip"] else board for board in boards]
    parts = [planes(board, meta["spec"]) for board in boards]
    if "state" in meta["features"]:
        now = boards[0]
        file = chess.square_file(now.ep_square) if now.has_legal_en_passant() else None
        rights = [letter in now.castling_xfen() for letter in "KQkq"]
        parts.append(np.array([black, *rights, *(f == file for f in range(8))], np.float32))
    return np.concatenate(parts)


def view(board, side, table):
    """One side's inputs to a perspective network."""
    board = board if side == chess.WHITE else board.mirror()
    if len(table) == 32 and chess.square_file(board.king(chess.WHITE)) > 3:
        board = board.transform(chess.flip_horizontal)
    rank, file = divmod(board.king(chess.WHITE), 8)
    buckets = np.zeros((max(table, default=0) + 1, 768), np.float32)
    buckets[table[rank * len(table) // 8 + file] if table else 0] = planes(board, "768")
    return buckets.ravel()


def perspective(file, meta, boards):
    kings, outputs = (field.split("=")[1] for field in meta["feature_set"].split()[1:])
    table = TABLES[kings] if kings in TABLES else [int(k) for k in kings.split(",")]
    names, weight = file.keys(), file.get_tensor("layers.0.weight")
    if "factoriser.weight" in names:
        weight = weight + file.get_tensor("factoriser.weight").repeat(1, weight.shape[1] // 768)
    views = np.array([[view(b, side, table) for side in (b.turn, not b.turn)] for b in boards])
    sums = torch.from_numpy(views) @ weight.T + file.get_tensor("layers.0.bias")
    hidden = ACTIVATIONS[meta["activations"][0]](sums).flatten(1)
    logits = hidden @ file.get_tensor("layers.1.weight").T + file.get_tensor("layers.1.bias")
    chosen = [(len(b.piece_map()) - 2) // -(-32 // int(outputs)) for b in boards]
    return logits.view(len(boards), int(outputs), -1)[range(len(boards)), chosen]


def stack(file, meta, batch):
    x = torch.from_numpy(batch)
    for k, name in enumerate(meta["activations"]):
        weight, bias = file.get_tensor(f"layers.{k}.weight"), file.get_tensor(f"layers.{k}.bias")
        x = torch.nn.functional.linear(x, weight, bias)
        x = ACTIVATIONS[name](x) if k < len(meta["activations"]) - 1 else x
    return x


def judge(stem, games):
    file = safe_open(stem + ".safetensors", "pt")
    meta = json.loads(file.metadata()["chessmill"])
    two_views = "feature_set" in meta
    meta["flip"] |= two_views
    batch = np.stack([inputs(game, meta) for game in games])
    x = perspective(file, meta, [g[-1] for g in games]) if two_views else stack(file, meta, batch)

    session = onnxruntime.InferenceSession(stem + ".onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["chessmill"]) == meta
    assert session.get_inputs()[0].shape == ["batch", batch.shape[1]]
    assert session.get_outputs()[0].shape == ["batch", 1]
    names = [output.name for output in session.get_outputs()]
    runs = [session.run(names, {"board": b}) for b in np.split(batch, [1])]
    exported = {name: np.concatenate(parts) for name, *parts in zip(names, *runs, strict=True)}

    heads = [head["name"] for head in meta["heads"]]
    own = {"wdl": x[:, -3:].softmax(1).numpy()} if "wdl" in heads else {}
    own["value"] = (
        x[:, :1].sigmoid().numpy() if "value" in heads else own["wdl"] @ [[1], [0.5], [0]]
    )
    flipped = np.array([[meta["flip"] and game[-1].turn == chess.BLACK] for game in games])

    def for_white(outputs):
        turned = {"value": 1 - outputs["value"], "wdl": outputs.get("wdl", batch)[:, ::-1]}
        return np.hstack([np.where(flipped, turned[n], outputs[n]) for n in ["value", *heads]])

    return {"PyTorch": for_white(own).tolist(), "ONNX Runtime": for_white(exported).tolist()}


GAMES = [play(line) for line in sys.stdin]
for path in sys.argv[1:]:
    print(json.dumps(judge(path, GAMES)))
