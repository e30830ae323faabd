#!/usr/bin/env python3
"""Compares time to strength with OpenSpiel's AlphaZero in Python, on the game for which that one's example is set up.

    scripts/openspiel_alphazero.py runs/peer --minutes 10
    scripts/openspiel_alphazero.py runs/peer-mlp --minutes 10 --nn_model=mlp

Both learn OpenSpiel's own tic-tac-toe, one after the other. Strength is the share of all positions with a wrong move to
make in which the raw policy makes none. Any further option goes to OpenSpiel's example.
It needs the Python package and `pip install open_spiel jax flax optax chex orbax-checkpoint`.
"""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
import pyspiel
from open_spiel.python.algorithms.alpha_zero import utils

import zerokiln as zk

GAME = "tic_tac_toe"
OWN_SECONDS = [2, 5, 15, 45]


class Puzzle(NamedTuple):
    state: Any
    best: list[int]


def find_puzzles() -> list[Puzzle]:
    values: dict[str, float] = {}
    puzzles: list[Puzzle] = []

    def solve(state: Any) -> float:
        """The result for the first side."""
        if state.is_terminal():
            return float(state.returns()[0])
        if str(state) not in values:
            results = {action: solve(state.child(action)) for action in state.legal_actions()}
            value = values[str(state)] = (min if state.current_player() else max)(results.values())
            best = [action for action, result in results.items() if result == value]
            if len(best) < len(results):
                puzzles.append(Puzzle(state, best))
        return values[str(state)]

    solve(pyspiel.load_game(GAME).new_initial_state())
    return puzzles


def own_moves(folder: Path, seconds: float, puzzles: list[Puzzle]) -> list[int]:
    bot = zk.Bot(zk.train(zk.openspiel(GAME), folder, minutes=seconds / 60, device="cpu", quiet=True), sims=0)
    return [int(bot.analyze(map(str, puzzle.state.history())).move) for puzzle in puzzles]


def train_peer(folder: Path, minutes: float, options: list[str]) -> None:
    """It plays no test games, which would only cost it time."""
    command = [sys.executable, "-m", "open_spiel.python.examples.alpha_zero", f"--path={folder}", "--evaluators=0"]
    command += ["--checkpoint_freq=1", "--max_steps=0", f"--actors={len(os.sched_getaffinity(0))}", *options]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            time.sleep(60 * minutes)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def peer_moves(folder: Path, puzzles: list[Puzzle]) -> Iterator[tuple[float, list[int]]]:
    """For each checkpoint: the seconds since the untrained one, and its moves."""
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    keys = ["nn_model", "observation_shape", "output_size", "nn_width", "nn_depth", "weight_decay", "learning_rate"]
    model = utils.api_selector(config["nn_api_version"]).Model.build_model(*map(config.get, keys), str(folder))
    observations = np.array([puzzle.state.observation_tensor() for puzzle in puzzles])
    masks = np.array([puzzle.state.legal_actions_mask() for puzzle in puzzles])
    times = sorted(path.stat().st_mtime for path in folder.glob("checkpoint-*[0-9]"))
    for step, saved in enumerate(times):
        model.load_checkpoint(step)
        _, policy = jax.vmap(model.inference)(observations, masks)
        yield saved - times[0], policy.argmax(axis=-1).tolist()


def print_row(program: str, seconds: float, moves: list[int], puzzles: list[Puzzle]) -> None:
    right = sum(move in puzzle.best for move, puzzle in zip(moves, puzzles, strict=True))
    print(f"| {program} | {seconds:.0f} | {right / len(puzzles):.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="a new folder for the runs")
    parser.add_argument("--minutes", type=float, default=10, help="for OpenSpiel (10)")
    options, peer_options = parser.parse_known_args()
    folder = options.folder.resolve()
    folder.mkdir(parents=True)

    puzzles = find_puzzles()
    print(f"| Program | Seconds | Right in {len(puzzles):,} positions |")
    print("| --- | --- | --- |")
    for seconds in OWN_SECONDS:
        print_row("zerokiln", seconds, own_moves(folder / f"zerokiln-{seconds}", seconds, puzzles), puzzles)
    train_peer(folder / "openspiel", options.minutes, peer_options)
    for elapsed, moves in peer_moves(folder / "openspiel", puzzles):
        print_row("OpenSpiel", elapsed, moves, puzzles)


if __name__ == "__main__":
    main()
