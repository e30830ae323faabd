#!/usr/bin/env python3
"""Measures what a worker adds to a trainer, and what taking in the shards of many costs it.

    scripts/scaling.py runs/scaling

For each seed, a trainer on one thread plays a number of games alone, and then the same number with a worker on one
thread. Last, copies of that worker's shards stand in for many workers. Needs two idle cores, and h5py.
"""

import argparse
import io
import json
import shutil
import subprocess
import time
import zlib
from pathlib import Path
from typing import Any

import h5py
import numpy as np

WAITING = 10
"""The most shards that a worker has in the inbox, which makes for the longest listings."""


def start(program: str, *arguments: object) -> subprocess.Popen[bytes]:
    command = [program, *map(str, arguments), "--threads", "1", "--device", "cpu", "-q"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL)


def finish(run: Path, *processes: subprocess.Popen[bytes]) -> list[dict[str, Any]]:
    """The run's metrics."""
    if any([process.wait() for process in processes]):
        raise SystemExit(f"{run} has failed")
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def win_rate(program: str, run: Path) -> float:
    command = [program, "benchmark", f"{run}:sims=0", "--random-openings", "500", "--json", "-q"]
    return float(json.loads(subprocess.check_output(command))["win_rate"])


def compare(program: str, config: list[str], folder: Path, seed: int, games: int) -> None:
    alone, helped = folder / f"alone-{seed}", folder / f"helped-{seed}"
    budget = [*config, "--seed", seed, "--games", games]
    first = finish(alone, start(program, "train", "--run", alone, *budget))[-1]
    worker = start(program, "worker", helped)
    second = finish(helped, start(program, "train", "--run", helped, *budget), worker)[-1]
    seconds, wins = [first["seconds"], second["seconds"]], [win_rate(program, run) for run in [alone, helped]]
    print(
        f"| {seed} | {games / seconds[0]:.1f} | {games / seconds[1]:.1f} | {seconds[0] / seconds[1]:.2f}× "
        f"| {wins[0]:.1%} | {wins[1]:.1%} | {second['workers'][0]['games_per_s']:.0f} | {second['staleness']:.0f} |",
        flush=True,
    )


def as_delivered_by(worker: str, path: Path) -> bytes:
    contents = io.BytesIO(path.read_bytes()[:-4])
    with h5py.File(contents, "r+") as shard:
        shard.attrs["delivery"] = np.bytes_(json.dumps({**json.loads(shard.attrs["delivery"]), "worker": worker}))
    return contents.getvalue() + zlib.crc32(contents.getvalue()).to_bytes(4, "little")


def replay(program: str, config: list[str], source: Path, run: Path, workers: int, minutes: float) -> None:
    played = sorted(path for path in source.glob("replay/*.h5") if not path.name.startswith("main"))
    shards = [as_delivered_by(f"copy{number}", played[number % len(played)]) for number in range(workers)]
    finish(run, start(program, "train", *config, "--run", run, "--games", 0, "--set", "workers.trainer_plays=false"))
    inbox = run / "workers/inbox"
    inbox.mkdir(parents=True, exist_ok=True)
    # The bulletin holds the identity that the shards bear.
    shutil.copy(source / "workers/bulletin.json", run / "workers")
    trainer, sequence = start(program, "train", "--run", run, "--minutes", minutes), 0
    while trainer.poll() is None:
        while len(list(inbox.iterdir())) < WAITING * workers:
            for number, shard in enumerate(shards):
                (inbox / "next.tmp").write_bytes(shard)
                (inbox / "next.tmp").rename(inbox / f"copy{number}-{sequence:06}.h5")
            sequence += 1
        time.sleep(1)
    lines = finish(run, trainer)
    spans = zip(lines[1:], lines, strict=False)
    taking = sum(now.get("exchange_share", 0) * (now["seconds"] - then["seconds"]) for now, then in spans)
    seconds, games, positions = (lines[-1][key] for key in ["seconds", "games", "positions"])
    print(
        f"\nWith {workers} workers the trainer took in {games / seconds:.0f} games and {positions / seconds:.0f} "
        f"positions a second, in {len(list(run.glob('replay/*.h5')))} shards, for {taking / seconds:.2%} of its time."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--program", default="zerokiln", help="the program to run (zerokiln)")
    parser.add_argument("--config", default="gomoku9", help="a preset or a file (gomoku9)")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a key of it")
    parser.add_argument("--seeds", type=int, default=3, help="train with the seeds from 1 to this (3)")
    parser.add_argument("--games", type=int, default=2000, help="of each run (2000)")
    parser.add_argument("--workers", type=int, default=256, help="that the copies stand in for (256)")
    parser.add_argument("--minutes", type=float, default=0.5, help="for which they do (0.5)")
    parser.add_argument("folder", type=Path, help="where the runs go; it must be new")
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists")
    config = [options.config, *(f"--set={setting}" for setting in options.set)]
    print("| Seed | Games/s alone | With a worker | Gain | Wins alone | With a worker | Worker's games/s | Staleness |")
    print("| --- " * 8 + "|")
    for seed in range(1, options.seeds + 1):
        compare(options.program, config, options.folder, seed, options.games)
    source, run = options.folder / "helped-1", options.folder / "many"
    replay(options.program, config, source, run, options.workers, options.minutes)


if __name__ == "__main__":
    main()
