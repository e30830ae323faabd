"""ONNX Runtime computes what the program computes, and the scripts do what they say."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

SCRIPTS = Path(__file__).parents[2] / "scripts"
GAMES = ["", "c3", "c3 d4 b2 a1", "e5 d3 f5 a6 b4"]
OPTIONS = [
    "",
    "blocks=0 first_kernel=1 value_units=3",
    "first_kernel=6 double_every=1",
    "history=3",
    "colours=absolute",
    "heads=dense",
    "global_pooling_every=1 policy_channels=5 value_channels=6 ownership=true",
    "bottleneck=true global_pooling_every=2 heads=dense value_channels=2",
    "heads=dense pooling=true colours=absolute history=2 double_every=2",
]


def script(name, *arguments, **options):
    command = [sys.executable, SCRIPTS / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True, **options).stdout.split()


@pytest.mark.parametrize("options", OPTIONS)
def test_onnx_runtime_agrees_for_every_network_option(zerokiln, tmp_path, options):
    run, model = tmp_path / "run", tmp_path / "model.onnx"
    keys = ["game=gomoku:size=7,row=4", "train.batch_size=16", "train.warmup_steps=0"]
    keys += [f"network.{option}" for option in f"blocks=2 channels=8 {options}".split()]
    zerokiln("train", "--run", run, "--games", 40, *(word for key in keys for word in ("--set", key)))
    zerokiln("export", run, "--format", "onnx", "--out", model)

    session = onnxruntime.InferenceSession(model)
    metadata = session.get_modelmeta().custom_metadata_map
    names = json.loads(metadata["actions"])
    planes = [zerokiln("show", "--model", run, "--moves", moves, "--planes")["planes"] for moves in GAMES]
    logits, values = session.run(["policy", "value"], {"planes": np.float32(planes)})
    assert (metadata["game"], logits.shape, values.shape) == ("gomoku:size=7,row=4", (4, 49), (4,))
    for moves, row, value in zip(GAMES, logits, values, strict=True):
        answer = zerokiln("analyze", f"{run}:sims=0", "--moves", moves)
        expected, found = np.log(list(answer["policy"].values())), row[list(map(names.index, answer["policy"]))]
        assert np.abs((found - found.mean()) - (expected - expected.mean())).max() < 1e-4
        assert abs(value - answer["value"]) < 1e-4
    move, value = script("onnx_move.py", model, *GAMES[-1].split())
    assert (move, float(value)) == (answer["move"], pytest.approx(answer["value"], abs=2e-4))


@pytest.mark.parametrize(
    ("name", "moves", "named"),
    [("connect4", "4", 42), ("dots3", "0 3 4 7", 24), ("twixt8", "c4", 49), ("chess", "e4 d5 e5 f5 Nf3", 1880)],
)
def test_every_games_export_names_its_actions_for_either_side(zerokiln, tmp_path, name, moves, named):
    zerokiln("export", name, "--out", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    names = json.loads(session.get_modelmeta().custom_metadata_map["actions_second"])
    assert len(names) - names.count(None) == named
    planes = zerokiln("show", "--model", name, "--moves", moves, "--planes")["planes"]
    (logits,), (value,) = session.run(["policy", "value"], {"planes": np.float32([planes])})
    answer = zerokiln("analyze", f"{name}:sims=0", "--moves", moves)
    assert answer["turn"] == 2 and abs(value - answer["value"]) < 1e-4
    # A column of Connect Four names each of its cells.
    if name != "connect4":
        assert max(answer["policy"], key=lambda move: logits[names.index(move)]) == answer["move"]


def test_shards_become_arrays_from_the_movers_view(run, tmp_path):
    script("shards_to_numpy.py", run, tmp_path / "samples.npz")
    arrays = np.load(tmp_path / "samples.npz")
    planes, policy, result, value = (arrays[key] for key in ["planes", "policy", "result", "search_value"])
    assert len(planes) == json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["positions"]
    assert set(planes[:, 1].sum((1, 2), dtype=int) - planes[:, 0].sum((1, 2), dtype=int)) == {0, 1}
    assert np.allclose(policy.sum(1), 1) and not policy[planes[:, :2].any(1).reshape(-1, 81)].any()
    assert (result[value == 1] == 1).all() and (value == 1).any()


def test_the_json_example_plays_a_whole_game(program, zerokiln):
    path = f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
    *moves, result = script("json_engine.py", env={**os.environ, "PATH": path})
    assert zerokiln("show", "--game", "gomoku:size=9", "--moves", " ".join(moves))["result"] == result


def test_onnx_runtime_follows_the_komi_and_the_hints_of_go19(zerokiln, tmp_path):
    zerokiln("export", "go19", "--out", tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for komi in [-20.5, 7.5]:
        position = ["--game", f"go:size=19,komi={komi}", "--moves", "c4 d4 d3 q16 e3 r4"]
        planes = zerokiln("show", "--model", "go19", *position, "--planes")["planes"]
        [value] = session.run(["value"], {"planes": np.float32([planes])})
        assert value == pytest.approx([zerokiln("analyze", "go19:sims=0", *position)["value"]], abs=1e-3)
