"""A run's TensorBoard events, byte for byte as the Go trainer writes them."""

import struct
import time
from pathlib import Path

from .folder import Epochs

TAGS = {
    "loss/train": "train_loss",
    "loss/val": "val_loss",
    "baseline/material": "material_loss",
    "baseline/constant": "constant_loss",
    "lr": "lr",
}
WALL_TIME = slice(13, 21)  # within a record


def update(path: Path, epochs: Epochs) -> None:
    """Keeps the records that are right, and writes in place, as TensorBoard holds the file open."""
    events = [_field(3, b"brain.Event:2")]
    for epoch in epochs:
        scalars = {tag: epoch.get(key, 0) for tag, key in TAGS.items()}
        scalars["samples_per_second"] = epoch["samples"] / max(epoch["train_seconds"], 1e-6)
        values = (_field(1, t.encode()) + struct.pack("<Bf", 0x15, x) for t, x in scalars.items())
        summary = b"".join(_field(1, value) for value in values)
        events.append(b"\x10" + _varint(epoch["epoch"]) + _field(5, summary))
    with path.open("a+b") as file:
        file.seek(0)
        old, kept = file.read(), 0
        while events and old.startswith(same := _record(old[kept:][WALL_TIME], events[0]), kept):
            kept, events = kept + len(same), events[1:]
        file.truncate(kept)
        file.writelines(_record(struct.pack("<d", time.time()), event) for event in events)


def _varint(n: int) -> bytes:
    return bytes([n]) if n < 0x80 else bytes([n & 0x7F | 0x80]) + _varint(n >> 7)


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _record(wall_time: bytes, event: bytes) -> bytes:
    data = b"\x09" + wall_time + event
    return _checked(struct.pack("<Q", len(data))) + _checked(data)


def _checked(data: bytes) -> bytes:
    """Appends the CRC-32C, masked as TFRecord has it."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)
