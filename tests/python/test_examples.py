"""The examples of the Rust library run, and do what they say."""

import json
import re
import subprocess
from pathlib import Path


def example(program, name, *arguments):
    command = [Path(program).parent / "examples" / name, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def test_training_from_rust_leaves_an_ordinary_run(program, zerokiln, tmp_path):
    assert "Against playouts" in example(program, "train", tmp_path / "run", 0.05)
    assert zerokiln("benchmark", f"{tmp_path}/run:sims=0")["games"] == 208


def test_an_evaluator_of_ones_own_learns(program):
    wins = [int(count) for count in re.findall(r"wins (\d+) of", example(program, "own_evaluator"))]
    assert wins[-1] > 150


def test_the_simulated_device_gets_joined_batches(program):
    line = json.loads(example(program, "simulated_device", 1))
    assert 0 < line["device_busy"] <= 1
    assert line["positions_per_s"] > 0
    assert 0 < line["mean_batch"] <= 512
    assert line["limit"]["positions_per_s"] > line["positions_per_s"]


def test_gomoku_as_a_plain_game_meets_the_built_in_one(program, tmp_path):
    line = json.loads(example(program, "plain_gomoku", tmp_path / "run", "gomoku9", "budget.games=30"))
    assert line["games"] == 30
    assert line["win_rate"] < 0.5 < line["built_in_win_rate"]
    assert line["elo"] < 0
