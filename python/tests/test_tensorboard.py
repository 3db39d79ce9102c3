"""TensorBoard reads the events of a run."""

import json

import pytest

accumulator = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")

SMALL = ["--layers", "4", "--epoch-size", "100", "--val-rows", "100"]


def test_events_across_resumes(go, build, tmp_path):
    run = tmp_path / "run"
    file = run / "events.out.tfevents.chessmill"

    go("train", build(), *SMALL, "--epochs", 1, "--out", run)
    assert not file.exists()
    go("train", "--resume", run, "--epochs", 2, "--tensorboard")
    assert "tensorboard" not in (run / "config.toml").read_text()
    begun = file.read_bytes()
    live = accumulator.EventAccumulator(str(run), purge_orphaned_data=False).Reload()

    go("train", "--resume", run, "--epochs", 3)
    assert file.read_bytes().startswith(begun)
    assert [event.step for event in live.Reload().Scalars("lr")] == [0, 1, 2]

    file.write_bytes(file.read_bytes()[:-9])  # as a kill leaves it
    go("train", "--resume", run, "--epochs", 4)
    epochs = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    events = accumulator.EventAccumulator(str(run), purge_orphaned_data=False).Reload()
    for tag in ("loss/train", "loss/val", "baseline/material", "baseline/constant"):
        key = tag.split("/")[1] + "_loss"
        assert [event.step for event in events.Scalars(tag)] == [0, 1, 2, 3]
        assert [e.value for e in events.Scalars(tag)] == pytest.approx([e[key] for e in epochs])

    go("train", build(), *SMALL, "--epochs", 1, "--out", run, "--force")
    assert not file.exists()
