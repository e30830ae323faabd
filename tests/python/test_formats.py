"""Other people's readers find in the files what docs/reference/formats.md says."""

import json
import zlib

import h5py
import numpy as np
import pytest
from safetensors import safe_open
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def name(action):
    return f"{'abcdefghi'[action % 9]}{action // 9 + 1}"


def test_h5py_reads_the_shards(zerokiln, run):
    games = positions = 0
    for path in sorted((run / "replay").glob("*.h5")):
        with h5py.File(path) as file:
            assert (file.attrs["format_version"], file.attrs["game"]) == (5, b"gomoku:size=9")
            shard = {key: dataset[:] for key, dataset in file.items()}
        games += len(shard["results"])
        positions += np.count_nonzero(np.diff(shard["policy_offsets"]))

        game = np.flatnonzero(shard["results"])[0]
        start, end = map(int, shard["move_offsets"][game : game + 2])
        shown = zerokiln("show", "--game", "gomoku:size=9", "--moves", " ".join(map(name, shard["actions"][start:end])))
        assert shown["result"] == {1: "first", -1: "second"}[shard["results"][game]]
        for move in range(start, end):
            entries = slice(*shard["policy_offsets"][move : move + 2])
            in_opening = move - start < shard["opening_lengths"][game]
            assert abs(shard["policy_probabilities"][entries].sum() - (not in_opening)) < 0.01
            assert not set(shard["policy_actions"][entries]) & set(shard["actions"][start:move])
    last = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])
    assert (games, positions) == (900, last["positions"])


def forward(tensors, blocks, planes):
    def layer(name, x):
        weight = tensors[f"{name}.weight"]
        size = len(weight)
        margin = ((size - 1) // 2, size // 2)
        patches = np.lib.stride_tricks.sliding_window_view(np.pad(x, (margin, margin, (0, 0))), (size, size), (0, 1))
        x = np.einsum("hwiyx,yxio->hwo", patches, weight)
        if f"{name}.scale" in tensors:
            x = (x - tensors[f"{name}.mean"]) / np.sqrt(tensors[f"{name}.variance"] + 1e-5) * tensors[f"{name}.scale"]
        return x + tensors[f"{name}.bias"]

    x = layer("stem", np.transpose(planes, (1, 2, 0))).clip(0)
    for block in range(blocks):
        x = (x + layer(f"blocks.{block}.second", layer(f"blocks.{block}.first", x).clip(0))).clip(0)
    pooled = np.concatenate([x.mean((0, 1)), x.max((0, 1))])[None, None]
    return layer("policy", x).ravel(), layer("value.output", layer("value.hidden", pooled).clip(0)).ravel()


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum()


def test_an_export_alone_is_enough_to_compute_the_network(zerokiln, run, tmp_path):
    path, moves = tmp_path / "model.safetensors", "e5 d3 f5 a9 g5"
    zerokiln("export", run, "--format", "safetensors", "--out", path)
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["zerokiln"])
        tensors = {key: file.get_tensor(key) for key in sorted(file.keys())}
    assert (header["format_version"], header["game"], header["origin"]["games"]) == (5, "gomoku:size=9", 900)
    assert header["checksum"] == zlib.crc32(b"".join(tensor.tobytes() for tensor in tensors.values()))

    planes = zerokiln("show", "--model", path, "--moves", moves, "--planes")["planes"]
    logits, outcomes = forward(tensors, header["network"]["blocks"], planes)
    answer = zerokiln("analyze", f"{path}:sims=0", "--moves", moves)
    legal = [action for action in range(81) if name(action) in answer["policy"]]
    assert np.allclose(softmax(logits[legal]), [answer["policy"][name(action)] for action in legal], atol=1e-5)
    assert np.isclose(softmax(outcomes) @ [1, 0, -1], answer["value"], atol=1e-5)


def test_tensorboard_reads_the_metrics(run):
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert [(event.step, event.value) for event in events.Scalars("as_first/wins")] == [
        (line["games"], line["as_first"]["wins"]) for line in lines
    ]
    assert [event.value for event in events.Scalars("policy_loss")] == pytest.approx(
        [line["policy_loss"] for line in lines if line["policy_loss"] is not None]
    )
