#!/usr/bin/env python3
"""Measures what training from Python costs, in processor time on one thread.

    scripts/python_overhead.py --program target/release/zerokiln

First it makes the same run from the command line and from Python. Then it trains a game in Python and its twin in Rust.
The binding's time is what the first takes longer, less the time in the game's own methods.
"""

import argparse
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import zerokiln as zk

SIZE = 9
ROW = 5
METHODS = ["turn", "result", "legal", "play", "encode"]

# The same work for both twins: no proofs, no hints, no cache, no symmetries and few test games.
TWIN_SETTINGS = {
    "budget.evaluations": 150_000,
    "network": {
        "blocks": 4,
        "channels": 32,
        "first_kernel": 5,
        "hints": 0,
        "global_pooling_every": 0,
        "ownership": False,
    },
    "search": {"simulations": 16, "root_moves": 4, "rule_depth": 0, "try_moves": False},
    "selfplay": {"cache_mb": 0, "draw_after": 0, "opening_moves": 0},
    "augment": {"rotations": False, "flip": False, "shift_max": 0},
    "train": {"replay_ratio": 3, "batch_size": 128},
    "evaluation": {"every_share": 1, "rating_share": 0, "opponents": []},
}


class Position(NamedTuple):
    board: NDArray[np.int8]
    mover: int
    result: zk.Result | None


class Gomoku(zk.Game[Position]):
    def start(self) -> Position:
        return Position(np.zeros((SIZE, SIZE), np.int8), 1, None)

    def turn(self, state: Position) -> int:
        return state.mover

    def result(self, state: Position) -> zk.Result | None:
        return state.result

    def legal(self, state: Position) -> list[int]:
        return np.flatnonzero(state.board == 0).tolist()

    def play(self, state: Position, action: int) -> Position:
        board = state.board.copy()
        y, x = divmod(action, SIZE)
        board[y, x] = state.mover
        lines = [board[y], board[:, x], board.diagonal(x - y), np.fliplr(board).diagonal(SIZE - 1 - x - y)]
        if any(bytes([state.mover] * ROW) in line.tobytes() for line in lines):
            return Position(board, 3 - state.mover, "first" if state.mover == 1 else "second")
        return Position(board, 3 - state.mover, None if 0 in board else "draw")

    def encode(self, state: Position) -> list[NDArray[Any]]:
        return [state.board == state.mover, state.board == 3 - state.mover, np.ones((SIZE, SIZE))]


class TimedGomoku(Gomoku):
    """Adds up the time in its methods."""

    def __init__(self) -> None:
        self.seconds = 0.0
        for name in METHODS:
            setattr(self, name, self.timed(getattr(self, name)))

    def timed(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            began = time.perf_counter()
            answer = method(*arguments)
            self.seconds += time.perf_counter() - began
            return answer

        return call


def processor_seconds() -> float:
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def time_of(train: Callable[[str], object]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        began = processor_seconds()
        train(folder)
        return processor_seconds() - began


def time_in_python(game: Any, **options: Any) -> float:
    return time_of(lambda folder: zk.train(game, folder, threads=1, device="cpu", quiet=True, **options))


def compare_with_command_line(program: str, rounds: int) -> None:
    command = [program, "train", "gomoku9", "--games=300", "--threads=1", "--device=cpu", "--quiet", "--run"]
    ratios = []
    for _ in range(rounds):
        plain = time_of(lambda folder: subprocess.run([*command, folder], check=True, stdout=subprocess.DEVNULL))
        ratios.append(time_in_python("gomoku9", games=300) / plain)
    spread = f"{min(ratios):.3f} to {max(ratios):.3f}"
    print(f"From Python a built-in game takes {statistics.median(ratios):.3f} times as long ({spread}).")


def compare_twins() -> None:
    timed = TimedGomoku()
    time_in_python(timed, set=TWIN_SETTINGS)
    whole = time_in_python(Gomoku(), set=TWIN_SETTINGS)
    rust = time_in_python(f"gomoku:size={SIZE}", set=TWIN_SETTINGS)
    shares = {"Rust": rust, "its own methods": timed.seconds, "the binding": whole - rust - timed.seconds}
    parts = ", ".join(f"{seconds / whole:.0%} in {name}" for name, seconds in shares.items())
    print(f"A game in Python takes {whole:.1f} seconds: {parts}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", required=True, help="the binary, and not the Python package's command")
    parser.add_argument("--rounds", type=int, default=5, help="of the first comparison (5)")
    options = parser.parse_args()
    compare_with_command_line(options.program, options.rounds)
    compare_twins()


if __name__ == "__main__":
    main()
