#!/usr/bin/env python3
"""Kills `train`, `ablate` and `import` at random moments, and checks after each kill that nothing is lost.

    scripts/kill.py --kills 200

Each command is repeated until it finishes, and then begun afresh in another folder, until its share of the kills is
used up. One kill in four is SIGTERM, and the others are SIGKILL. Needs h5py.
"""

import argparse
import json
import random
import signal
import subprocess
import tempfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import h5py

SETTINGS = """
game = "gomoku:size=6,row=4"
device = "cpu"
network = { blocks = 1, channels = 8 }
train.batch_size = 32
selfplay = { round_evaluations = 500, games_per_thread = 8 }
replay.shard_games = 40
evaluation.every_games = 150
"""
RECORDS = 7**6 // 2


@dataclass
class Task:
    arguments: list[str]
    runs: int
    """The runs that it leaves."""
    games: int
    """The games in each of them."""


def require(condition: bool, problem: object) -> None:
    if not condition:
        raise SystemExit(f"broken: {problem}")


def make_tasks(folder: Path) -> list[Task]:
    (folder / "run.toml").write_text(SETTINGS)
    (folder / "study.toml").write_text(f"seeds = 2\ngames = 500\n[set]{SETTINGS}[vary]\ntrain.replay_ratio = [2, 3]")
    games = ([str(number // 7**place % 7 + 1) for place in range(6)] for number in range(RECORDS))
    lines = (json.dumps({"game": "connect4", "moves": moves, "declared": "draw"}) for moves in games)
    (folder / "games.jsonl").write_text("\n".join(lines))
    return [
        Task(["train", str(folder / "run.toml"), "--games", "2000"], 1, 2000),
        Task(["ablate", str(folder / "study.toml")], 4, 500),
        Task(["import", str(folder / "games.jsonl")], 1, RECORDS),
    ]


def stored_games(run: Path) -> int:
    """Also checks each shard's checksum."""
    games = 0
    for path in run.glob("replay/*.h5"):
        data = path.read_bytes()
        require(zlib.crc32(data[:-4]).to_bytes(4, "little") == data[-4:], f"{path} is damaged")
        with h5py.File(path) as shard:
            games += len(shard["results"])
    return games


class Witness:
    """Remembers every file that has been published, which must stay as it is."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.seen: dict[Path, int] = {}

    def look(self, folder: Path) -> None:
        files = [*folder.rglob("replay/*.h5"), *folder.rglob("checkpoints/*.safetensors")]
        now = {path: zlib.adler32(path.read_bytes()) for path in files}
        require(self.seen.items() <= now.items(), f"a published file in {folder} has changed or gone")
        for path in now.keys() - self.seen.keys():
            if path.suffix == ".safetensors":
                command = [self.program, "analyze", f"{path}:sims=0", "--moves", "a1", "--device", "cpu", "-q"]
                subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        self.seen = now


def check_finished(task: Task, folder: Path) -> None:
    runs = [path.parent for path in folder.rglob("replay")]
    require(len(runs) == task.runs and not any(folder.rglob("set-aside")), f"{folder} has the wrong folders")
    for run in runs:
        require(stored_games(run) == task.games, f"{run} has {stored_games(run)} games, not {task.games}")
        if task.arguments[0] != "import":
            lines = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
            numbers = sorted(int(path.stem) for path in run.glob("checkpoints/*.safetensors"))
            require([line["checkpoint"] for line in lines] == numbers, f"{run}'s metrics and checkpoints differ")
            require(lines[-1]["games"] == task.games, f"{run} counts {lines[-1]['games']} games")
            require(lines[-1]["steps"] * 32 <= 3 * lines[-1]["positions"], f"{run} has trained too much")


def attempt(command: list[str], seconds: float | None, rng: random.Random) -> bool:
    """Runs a command, for at most so many seconds. Returns whether it was killed."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    try:
        complaints = process.communicate(timeout=seconds)[1]
    except subprocess.TimeoutExpired:
        process.send_signal(signal.SIGTERM if rng.random() < 0.25 else signal.SIGKILL)
        complaints = process.communicate(timeout=60)[1]
        require(process.returncode <= 0 and "error" not in complaints, complaints)
        return True
    require(process.returncode == 0 and "error" not in complaints, complaints)
    return False


def torment(program: str, task: Task, kills: int, scratch: Path, rng: random.Random) -> int:
    """Returns how often the task has been finished. The first time is undisturbed, and shows how long it takes."""
    whole, finished = None, 0
    while whole is None or kills > 0:
        folder, witness = scratch / f"{task.arguments[0]}-{finished}", Witness(program)
        command, began = [program, *task.arguments, "--run", str(folder), "-q"], time.monotonic()
        while attempt(command, rng.expovariate(3 / whole) if whole and kills else None, rng):
            kills -= 1
            witness.look(folder)
        whole = whole or time.monotonic() - began
        witness.look(folder)
        check_finished(task, folder)
        finished += 1
    return finished - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--kills", type=int, default=200, help="in all (200)")
    parser.add_argument("--seed", type=int, default=1, help="of the moments (1)")
    options = parser.parse_args()
    rng = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        tasks = make_tasks(Path(scratch))
        for number, task in enumerate(tasks):
            kills = len(range(number, options.kills, len(tasks)))
            finished = torment(options.program, task, kills, Path(scratch), rng)
            print(f"{task.arguments[0]}: {kills} kills on the way to {finished} whole results", flush=True)


if __name__ == "__main__":
    main()
