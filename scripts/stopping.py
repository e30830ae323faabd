#!/usr/bin/env python3
"""Measures the time from SIGTERM to the exit, for commands that are in the middle of slow work.

scripts/stopping.py
"""

import argparse
import json
import signal
import subprocess
import tempfile
import time
from pathlib import Path

LARGE = "--set network.blocks=20 --set network.channels=128"
ENDLESS = 'evaluation.opponents=["alphabeta:depth=12"]'
COMMANDS = [
    "train --run default",
    f"train --run large {LARGE}",
    f"train --run judged --set {ENDLESS}",
    "train connect4:cols=1 --run forced",
    "ablate study.toml --run study",
    "worker default",
    "import games.jsonl --run imported",
    "arena alphabeta:depth=12 random --game gomoku",
    "arena gomoku15:sims=100000 mcts:rollouts=100000",
    "inspect behaviour chess --games 6000",
]


def write_inputs(folder: Path) -> None:
    (folder / "study.toml").write_text(f"minutes = 5\n[set]\n{ENDLESS}\n[vary]\ntrain.replay_ratio = [2, 3]")
    games = ([str(number // 7**place % 7 + 1) for place in range(8)] for number in range(2_000_000))
    lines = (json.dumps({"game": "connect4", "moves": moves, "declared": "draw"}) for moves in games)
    (folder / "games.jsonl").write_text("\n".join(lines))


def seconds_to_stop(command: list[str], folder: Path, after: float) -> tuple[float, int]:
    """Also returns the exit status."""
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    time.sleep(after)
    if process.poll() is not None:
        raise SystemExit(f"{command} has ended by itself")
    began = time.monotonic()
    process.send_signal(signal.SIGTERM)
    status = process.wait()
    return time.monotonic() - began, status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--after", type=float, default=5, help="the seconds before the signal (5)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        for arguments in COMMANDS:
            command = [options.program, *arguments.split(), "--device", "cpu", "--quiet"]
            seconds, status = seconds_to_stop(command, Path(scratch), options.after)
            print(f"{seconds:5.2f} s  status {status:3}  {arguments}", flush=True)


if __name__ == "__main__":
    main()
